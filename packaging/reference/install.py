"""Usage: install.py PROGRAM MANDIR DATADIR

Meson's install step for the manual pages and the completions.
"""

import os
import sys
from pathlib import Path

import completions
import manual
from commands import LOCAL, REMOTE, ask, read_tree

COMPLETIONS = {
    "bash": "bash-completion/completions/postern",
    "zsh": "zsh/site-functions/_postern",
    "fish": "fish/vendor_completions.d/postern.fish",
}


def main() -> None:
    program, mandir, datadir = map(Path, sys.argv[1:])
    program = program.resolve()
    local, remote = read_tree(program, LOCAL), read_tree(program, REMOTE)
    pages = manual.pages(local, remote, ask(program, "--version").strip())
    files = {mandir / "man1" / name: text for name, text in pages.items()}
    for shell, path in COMPLETIONS.items():
        files[datadir / path] = completions.script(shell, local, remote)

    print(f"Installing {len(pages)} manual pages, and completions for {', '.join(COMPLETIONS)}")
    os.umask(0o022)
    for name, text in files.items():
        target = Path(f"{os.getenv('DESTDIR', '')}{os.environ['MESON_INSTALL_PREFIX'] / name}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
