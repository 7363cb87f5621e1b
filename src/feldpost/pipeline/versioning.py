"""Git, through the library that DVC brings, so that users need not have it installed."""

from collections.abc import Sequence
from pathlib import Path

from dulwich import porcelain
from dulwich.errors import NotGitRepository
from dulwich.repo import Repo


def start_repository(root: Path) -> bool:
    """Make `root` a git repository, and say whether it is a new one."""
    if (root / ".git").exists():
        return False
    porcelain.init(root).close()
    return True


def first_commit(root: Path, files: Sequence[str]) -> None:
    porcelain.add(root, [root / name for name in files])
    porcelain.commit(root, "Start a feldpost project", sign=False, no_verify=True)


def git_commit(root: Path) -> str:
    try:
        with Repo.discover(root) as repository:
            return repository.head().decode()
    except (NotGitRepository, KeyError):
        return "none"
