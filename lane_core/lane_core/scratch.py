"""Where caches and logs go when the home folder is read-only, as it often is in a container."""

import os
import stat
import tempfile
from pathlib import Path

OWNER_ONLY = 0o700


def can_write_in(folder: Path) -> bool:
    """Whether the folder takes new files, or can be made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))
    return os.access(nearest, os.W_OK | os.X_OK)


def scratch_folder() -> Path:
    """A temporary folder that lasts between runs, and that no other user can have put code into."""
    folder = Path(tempfile.gettempdir(), f"laneway-{os.getuid()}")
    folder.mkdir(OWNER_ONLY, exist_ok=True)
    status = folder.lstat()
    if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | OWNER_ONLY:
        return folder
    return Path(tempfile.mkdtemp(prefix="laneway-"))
