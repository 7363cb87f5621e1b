"""Git, through the library that DVC brings, so that users need not have it installed."""

import getpass
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.object_store import tree_lookup_path
from dulwich.repo import Repo

from feldpost.storage.journal import append_lines

UNION_MERGE = b"decisions.jsonl merge=union"


class Checkout:
    """What the decision log needs to know of git and DVC. Outside a repository it has no journal."""

    def __init__(self, root: Path, tracked: str) -> None:
        self._root, self._tracked = root, tracked
        self.journal: Path | None = None
        with suppress(NotGitRepository), Repo.discover(root) as repository:
            self._own, self._common = Path(repository.controldir()), Path(repository.commondir())
            place = root.relative_to(Path(repository.path).resolve())
            self.journal = self._common / "feldpost" / place / tracked

    def may_write(self) -> bool:
        """Not to an old commit or an experiment, nor while DVC is hashing the file or a stage reads it."""
        import psutil

        with suppress(OSError, ValueError, KeyError):
            readers = json.loads((self._root / ".dvc/tmp/rwlock").read_bytes())["read"][self._tracked]
            if any(psutil.pid_exists(reader["pid"]) for reader in readers):
                return False
        with suppress(OSError, ValueError, psutil.Error):  # Trying the lock itself could make DVC fail.
            lock = self._root / ".dvc/tmp/lock"
            user = psutil.Process(int(lock.read_bytes()))
            # An experiment lets go of the lock while it stashes and checks out.
            if "exp" in user.cmdline() or any(Path(file.path) == lock for file in user.open_files()):
                return False
        return not self.journal or (self._own / "HEAD").read_bytes().startswith(b"ref:")

    def merge_by_union(self) -> None:
        """Let git keep both sides' lines, also in a project whose `.gitattributes` does not say so."""
        if self.journal:
            places = self._root / ".gitattributes", self._common / "info" / "attributes"
            with suppress(OSError):
                if not any(place.is_file() and UNION_MERGE in place.read_bytes() for place in places):
                    places[1].parent.mkdir(exist_ok=True)
                    append_lines(places[1], [UNION_MERGE], durable=False)

    def author(self) -> str:
        return self._author

    @cached_property
    def _author(self) -> str:
        with suppress(NotGitRepository, KeyError), Repo.discover(self._root) as repository:
            return repository.get_config_stack().get("user", "name").decode(errors="replace")
        with suppress(OSError, KeyError):
            return getpass.getuser()
        return ""


def start_repository(root: Path) -> bool:
    """Make `root` a git repository, and say whether it is a new one."""
    if (root / ".git").exists():
        return False
    Repo.init(root).close()
    return True


def first_commit(root: Path, files: Sequence[str]) -> None:
    from dulwich import porcelain

    porcelain.add(root, [root / name for name in files])
    porcelain.commit(root, "Start a feldpost project", sign=False, no_verify=True)


def committed_contents(file: Path) -> Iterator[bytes]:
    """Each version of the file in the checked-out history."""
    with suppress(NotGitRepository, KeyError), Repo.discover(file.parent) as repository:
        name = file.relative_to(Path(repository.path).resolve()).as_posix().encode()
        for entry in repository.get_walker(paths=[name]):
            with suppress(KeyError):
                _, blob = tree_lookup_path(repository.__getitem__, entry.commit.tree, name)
                yield repository[blob].as_raw_string()


def git_commit(root: Path) -> str:
    try:
        with Repo.discover(root) as repository:
            return repository.head().decode()
    except (NotGitRepository, KeyError):
        return "none"
