"""`tagmem doctor`: say what works, and what to fix."""

from tagmem_cli.common import Arguments, Commands, add_command, settings_of, show
from tagmem_ros.installation import check_up


def add_commands(commands: Commands) -> None:
    add_command(commands, doctor)


def doctor(arguments: Arguments) -> int:
    """Check the store, the local models and the provider. The exit status is 1 if anything needs fixing."""
    checks = check_up(settings_of(arguments))
    is_well = all(check.ok for check in checks)
    lines = [f"{'ok ' if check.ok else 'FIX'}  {check.name}: {check.message}" for check in checks]
    show(arguments, {"ok": is_well, "checks": [check._asdict() for check in checks]}, "\n".join(lines))
    return 0 if is_well else 1
