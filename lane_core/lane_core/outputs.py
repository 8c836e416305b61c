"""Where commands write. A run replaces only what the same command wrote there, and nobody has changed."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lane_core.errors import LanewayError
from lane_core.files import atomic_path

RECORDS_FOLDER, UNFINISHED_PREFIX = ".laneway", "unfinished-"
LARGEST_HASHED_BYTES = 32 << 20
"""A larger file is known by its size and time, since reading a bag back would slow the run that wrote it."""
WAY_OUT = "move it away, or choose another --out"


@dataclass(frozen=True)
class Outputs:
    """What one command writes in one folder, with a record there of each file as it was written."""

    command: str
    folder: Path
    names: Sequence[str]
    """Files and folders. The record is filed under the command and the first of these."""
    overwrite: bool = False
    inputs: Sequence[Path | str | None] = ()
    """What the run reads. Options that were not given may stand among them."""
    optional: Sequence[str] = ()
    """Those of `names` whose earlier file stays if the run writes none."""

    def existing(self) -> list[Path]:
        return [self.folder / name for name in self.names if _files(self.folder / name)]

    def check(self) -> None:
        """Refuse now, before any work is done, if writing would lose something."""
        if self.folder.exists() and not self.folder.is_dir():
            raise LanewayError(f"{self.folder} is a file: --out takes a folder")
        for path in filter(None, self.inputs):
            place = Path(path).expanduser().resolve()
            if place.exists() and any(place.is_relative_to((self.folder / n).resolve()) for n in self.names):
                raise LanewayError(f"the results would replace {path}: choose another --out")
        existing = self.existing()
        if existing and not self.overwrite:
            raise LanewayError(f"{existing[0]} already exists: choose another --out, or pass --overwrite")
        if not self._running_mark.exists():
            self._earlier_files()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """The folder to write in. Earlier results stay as they are until a run beside them has finished."""
        self.check()
        if self._running_mark.exists():
            self._set_aside_killed_run()
        with self._beside() if self.existing() else self.recording() as folder:
            yield folder

    @contextmanager
    def recording(self) -> Iterator[Path]:
        """Record whatever is written straight into the folder, even by a run that is interrupted."""
        self._running_mark.parent.mkdir(parents=True, exist_ok=True)
        self._running_mark.touch()
        for name in self.names:
            _remove_if_empty(self.folder / name)
        try:
            yield self.folder
        finally:
            if written := self._fingerprints(self.folder):
                self._save_record(self._record() | written)
            self._running_mark.unlink(missing_ok=True)
            _remove_if_empty(self._running_mark.parent)

    @contextmanager
    def _beside(self) -> Iterator[Path]:
        stage = self._new_stage()
        try:
            yield stage
            self._replace_from(stage)
        finally:
            if _files(stage):
                print(
                    f"note: the new results so far are in {stage}, beside the earlier ones", file=sys.stderr
                )
            for folder in (*stage.iterdir(), stage):
                _remove_if_empty(folder)

    def _replace_from(self, stage: Path) -> None:
        """Looks again at the earlier files, which someone may have edited during the run."""
        written = self._fingerprints(stage)
        outdated = {name for name in self._earlier_files() if name in written or name not in self.optional}
        for name in written.keys() - outdated:
            if _files(self.folder / name):
                raise self._not_recorded(self.folder / name)
        for name in outdated:
            (self.folder / name).unlink()
        for name in self.names:
            _remove_if_empty(self.folder / name)
        kept = {name: entry for name, entry in self._record().items() if name not in outdated}
        self._save_record(kept | written)
        for name in written:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).rename(self.folder / name)

    def _set_aside_killed_run(self) -> None:
        """It recorded nothing, so nobody can tell whether its files were edited since."""
        if remains := self.existing():
            stage = self._new_stage()
            for path in remains:
                path.rename(stage / path.name)
            print(f"note: what an unfinished run left is now in {stage}", file=sys.stderr)

    def _earlier_files(self) -> list[str]:
        """This command's own files. Other files in its folders are the user's, and are left out."""
        record, earlier = self._record(), []
        for path in self.existing():
            names = (file.relative_to(self.folder).as_posix() for file in _files(path))
            recorded = [name for name in names if name in record]
            if not recorded:
                raise self._not_recorded(path)
            earlier += recorded
        for name in earlier:
            if _fingerprint(self.folder / name) != record[name]:
                raise LanewayError(
                    f"{self.folder / name} has changed since `laneway {self.command}` wrote it: {WAY_OUT}"
                )
        return earlier

    def _not_recorded(self, path: Path) -> LanewayError:
        return LanewayError(
            f"{path} already exists, with no record that `laneway {self.command}` wrote it "
            f"(0.1.0 kept none): {WAY_OUT}"
        )

    def _fingerprints(self, folder: Path) -> dict[str, str]:
        files = (file for name in self.names for file in _files(folder / name))
        return {file.relative_to(folder).as_posix(): _fingerprint(file) for file in files}

    def _record(self) -> dict[str, str]:
        """A missing or damaged record vouches for nothing."""
        try:
            return dict(json.loads(self._record_file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _save_record(self, record: dict[str, str]) -> None:
        with atomic_path(self._record_file) as partial:
            partial.write_text(json.dumps(record, indent=0))

    def _new_stage(self) -> Path:
        return Path(tempfile.mkdtemp(prefix=UNFINISHED_PREFIX, dir=self.folder))

    @property
    def _record_file(self) -> Path:
        return self.folder / RECORDS_FOLDER / f"{self.command} {self.names[0]}.json".replace(" ", "-")

    @property
    def _running_mark(self) -> Path:
        return self._record_file.with_suffix(".running")


@contextmanager
def output_file(
    command: str, path: Path, overwrite: bool, inputs: Sequence[Path | str] = ()
) -> Iterator[Path]:
    """The path to write to, for a command whose result is one file."""
    if path.is_dir():
        raise LanewayError(f"{path} is a folder: --out takes a file")
    with Outputs(command, path.parent, [path.name], overwrite, inputs).writing() as folder:
        yield folder / path.name


def _files(path: Path) -> list[Path]:
    """The file itself, or those below a folder. A link counts as a file, and is never followed."""
    if path.is_dir() and not path.is_symlink():
        return [file for entry in path.iterdir() for file in _files(entry)]
    return [path] if path.is_symlink() or path.exists() else []


def _fingerprint(file: Path) -> str:
    status = file.lstat()
    if file.is_symlink() or status.st_size > LARGEST_HASHED_BYTES:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
