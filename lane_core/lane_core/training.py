"""What lane and steering training share: a resumable Lightning run, and export to ONNX."""

import ctypes
import io
import logging
import os
import platform
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

# Read as torch loads. Threads that spin while they wait make training many times slower on busy cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import lightning
import onnx
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.io import TorchCheckpointIO

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.outputs import Outputs

CHECKPOINT = "last.ckpt"
TERMINAL_PERIOD_S, LOG_PERIOD_S = 1.0, 15.0
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_FREE_BYTES, LARGEST_HEAP_BLOCK_BYTES = 1 << 30, 32 << 20


class _Progress(lightning.Callback):
    """One line, which a terminal redraws and a log gets every so often."""

    def on_train_start(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        self._first_step, self._steps = trainer.global_step, trainer.estimated_stepping_batches
        self._started_at, self._shown_at = time.monotonic(), -LOG_PERIOD_S
        self._losses: list[torch.Tensor] = []

    def on_train_batch_end(self, trainer: lightning.Trainer, module: Any, outputs: Any, *_: Any) -> None:  # type: ignore[override]
        if not trainer.is_global_zero:
            return
        self._losses.append(outputs["loss"].detach())
        step, spent, in_terminal = (
            trainer.global_step,
            time.monotonic() - self._started_at,
            sys.stdout.isatty(),
        )
        is_last = step >= self._steps
        if is_last or spent - self._shown_at >= (TERMINAL_PERIOD_S if in_terminal else LOG_PERIOD_S):
            figures = {"loss": torch.stack(self._losses).mean(), **trainer.progress_bar_metrics}
            left = timedelta(seconds=round(spent * (self._steps - step) / (step - self._first_step)))
            values = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
            line = f"step {step}/{self._steps}: {values}, {left} left"
            end = "\r" if in_terminal and not is_last else "\n"
            print(f"{line:79}" if in_terminal else line, end=end, flush=True)
            self._shown_at, self._losses = spent, []


class _WholeCheckpoints(TorchCheckpointIO):
    """A full disk or Ctrl-C leaves the previous checkpoint, and loading one runs no pickled code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic_path(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except Exception:  # torch raises several unrelated kinds for a damaged file.
            raise LanewayError(f"{path} is damaged or is not a Laneway checkpoint") from None


def check_run(results: Outputs, resume: bool) -> None:
    """Refuse, before any training, to replace a model other than by going on from its own checkpoint."""
    if earlier := results.existing():
        if not resume:
            raise LanewayError(
                f"{earlier[0]} already exists: pass --resume to go on, or choose another --out"
            )
        if not (results.folder / CHECKPOINT).exists():
            raise LanewayError(
                f"{earlier[0]} already exists, with no {CHECKPOINT} to resume from: choose another --out"
            )
    results.check()


def fit(
    module: lightning.LightningModule, folder: Path, resume: bool, quiet: bool = False, **trainer_options: Any
) -> None:
    """Train a module that makes its own loaders, with a checkpoint and metrics in `folder`.

    A checkpoint is resumed only with the `module.hparams` that it was saved with: data and settings.
    `trainer_options` go to Lightning: max_epochs or max_steps, devices, num_nodes and so on.
    """
    checkpoint = folder / CHECKPOINT
    if checkpoint.exists() and not resume:
        raise LanewayError(f"{folder} holds a training run: pass --resume to go on, or choose another --out")
    if checkpoint.exists():
        _check_same_run(checkpoint, module.hparams)
    folder.mkdir(parents=True, exist_ok=True)
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    saver = ModelCheckpoint(
        folder, checkpoint.stem, train_time_interval=timedelta(minutes=1), enable_version_counter=False
    )
    defaults: dict[str, Any] = {
        "precision": "bf16-mixed" if _has_bfloat16() else "32-true",
        "callbacks": [saver] if quiet else [saver, _Progress()],
        "enable_progress_bar": False,
        "logger": CSVLogger(folder, name="metrics"),
        "plugins": [_WholeCheckpoints()],
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "benchmark": True,
    }
    _keep_freed_memory()
    trainer = lightning.Trainer(**(defaults | trainer_options))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None)
        trainer.save_checkpoint(checkpoint, weights_only=False)


def _check_same_run(checkpoint: Path, run: Mapping[str, Any]) -> None:
    saved = _WholeCheckpoints().load_checkpoint(checkpoint).get("hyper_parameters", {})
    for name, value in run.items():
        if name not in saved:
            raise LanewayError(
                f"{checkpoint} has no record of its {name} (0.1.0 kept none): choose another --out"
            )
        if saved[name] != value:
            raise LanewayError(f"{checkpoint} is of a run with other {name}: choose another --out")


def _keep_freed_memory() -> None:
    """glibc would hand each step's tensors back to the kernel, and spend a fifth of the time on new pages."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK_BYTES)


def _has_bfloat16() -> bool:
    """Emulated bfloat16 is several times slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def to_onnx(network: torch.nn.Module, input_size: tuple[int, int], outputs: Sequence[str]) -> onnx.ModelProto:
    """The graph of a network that takes 8-bit BGR images, batch × height × width × 3."""
    width, height = input_size
    image, file = torch.zeros(1, height, width, 3, dtype=torch.uint8), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = {"input_names": ["image"], "output_names": list(outputs)}
        torch.onnx.export(network.eval(), (image,), file, opset_version=17, dynamo=False, **names)  # type: ignore[arg-type]
    return onnx.ModelProto.FromString(file.getvalue())
