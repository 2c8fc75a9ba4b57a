"""torch.backends: switches that programs set, which change nothing here."""

from types import SimpleNamespace

from chalklm.torch.errors import missing_from

__getattr__ = missing_from("torch.backends")

cuda = SimpleNamespace(matmul=SimpleNamespace(allow_tf32=False))
cudnn = SimpleNamespace(allow_tf32=False, benchmark=False, deterministic=True, enabled=False)
mps = SimpleNamespace(is_available=lambda: False, is_built=lambda: False)
