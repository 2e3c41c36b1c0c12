"""`add FOLDER` or `remove FOLDER`, on this user's PATH. NSIS itself would cut a PATH of over 1,024 characters short."""

import sys

assert sys.platform == "win32"
import winreg  # noqa: E402


def change_path(action: str, folder: str) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path = ""
            kind = winreg.REG_EXPAND_SZ
        others = [entry for entry in path.split(";") if entry.casefold() != folder.casefold()] if path else []
        winreg.SetValueEx(key, "Path", 0, kind, ";".join([*others, folder] if action == "add" else others))


if __name__ == "__main__":
    change_path(*sys.argv[1:])
