# Sourced by the scripts that test under Debian 12's Wine 8. Nothing here reaches the installer.

install_wine() {
  local sudo
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends \
    wine wine64 binutils-mingw-w64-x86-64 fonts-liberation fonts-dejavu-core xvfb xauth "$@" >/dev/null
}

# Windows programs want pipes for their streams. A child that outlives one would keep its pipe open for ever.
win() {
  local limit_s=${WIN_LIMIT_S:-480}
  : | timeout -k 5 "$limit_s" wine "$@" 2>&1 | timeout "$limit_s" cat
  return "${PIPESTATUS[1]}"
}

# add_library NAME EXPORT...: a system library that Wine 8 lacks or has not finished. An export that is not forwarded returns zero.
add_library() {
  local stem=$WINEPREFIX/$1
  printf '%s\n' "LIBRARY $1" EXPORTS "${@:2}" >"$stem.def"
  printf '.globl zero\nzero: xor %%eax, %%eax\nret\n' | x86_64-w64-mingw32-as -o "$stem.o"
  x86_64-w64-mingw32-ld --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/$1" "$stem.o" "$stem.def"
}

# start_wine FOLDER: a fresh Windows 10. End it with stop_wine.
start_wine() {
  # NumPy needs Microsoft's ucrtbase. Without winedbg a crash ends, instead of hanging.
  export WINEPREFIX=$1 WINEDEBUG=-all LC_ALL=C.UTF-8
  export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase,mscms=n,b'
  export WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu # Wine drops QT_ variables, but passes these on as such.
  mkdir -p "$WINEPREFIX"
  { wineserver -p; timeout 300 wineboot -i; timeout 60 wine winecfg -v win10; } </dev/null >/dev/null 2>&1
  # Wine links Documents and the like to the real home.
  find "$WINEPREFIX/drive_c/users" -maxdepth 2 -type l -delete -exec mkdir {} \;
  add_library bcryptprimitives.dll ProcessPrng=advapi32.SystemFunction036
  # Wine's own aborts when Qt asks for a monitor's colour profile, and Qt then finds no monitor.
  add_library mscms.dll {OpenColorProfileW,CloseColorProfile,GetColorProfileFromHandle,WcsCreateIccProfile}=zero
}

stop_wine() {
  wineserver -k 2>/dev/null || true
  timeout 30 wineserver -w || true
}

# adapt_to_wine RUNTIME
adapt_to_wine() {
  local packages=$1/Lib/site-packages
  # Qt asks Windows's ICU only for text encodings that Foveal does not use.
  add_library icuuc.dll $(x86_64-w64-mingw32-objdump -p "$packages/PySide6/Qt6Core.dll" |
    awk 'tolower($3) ~ /^ucnv_/ { print $3 "=zero" }')
  rm "$1/DLLs/_wmi.pyd" # Wine 8 aborts in it. Without it, Python reads the system's name from the registry.
  echo 'import site' >>"$(echo "$1"/python*._pth)"
  cat >"$packages/wine_desktop.py" <<'PY'
# Wine 8 has no WinRT UISettings, and Qt aborts when it asks for the desktop's colours.
from importlib.machinery import ExtensionFileLoader as Loader
def exec_module(self, module, original=Loader.exec_module):
    original(self, module)
    if module.__name__ == "PySide6.QtGui":
        module.QGuiApplication.setDesktopSettingsAware(False)
Loader.exec_module = exec_module
PY
  echo 'import wine_desktop' >"$packages/wine_desktop.pth"
}
