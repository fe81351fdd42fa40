import os
import subprocess
import sys

import pytest

from tagmem_ros.perception.models.runtime import CPU, GPU, has_gpu


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry on, it writes a device id and a queue of events into the cache."""
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    script = "from tagmem_ros.perception.models.runtime import has_gpu; has_gpu()"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.skipif(has_gpu(), reason="this machine has a GPU")
def test_a_gpu_provider_that_does_not_load_counts_as_none(monkeypatch):
    import onnxruntime

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [GPU, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)
    assert not has_gpu.__wrapped__()
