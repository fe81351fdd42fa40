import sys

from tagmem_cli.main import main

sys.exit(main())
