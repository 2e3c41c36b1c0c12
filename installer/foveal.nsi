; build.py gives VERSION, FILES and OUT.
Unicode true
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor zlib
Name "Foveal"
BrandingText "Foveal ${VERSION}"
OutFile "${OUT}"

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

; The folder is not the user's to choose, because parts of it are deleted whole.
!define FOLDER "$LOCALAPPDATA\Programs\Foveal"
!define SHORTCUT "$SMPROGRAMS\Foveal.lnk"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Foveal"

!define MUI_ICON "${FILES}/runtime/foveal.ico"
!define MUI_UNICON "${FILES}/runtime/foveal.ico"
!define MUI_WELCOMEPAGE_TEXT "This installs Foveal ${VERSION} for your own login, in place of any earlier version. \
  It needs no administrator, and leaves your studies alone.$\n$\nTobii's SDK is not included. Foveal offers to add it \
  when you first choose a Tobii."
!define MUI_FINISHPAGE_TEXT "Foveal is in the Start menu. In a new terminal, its command is foveal."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "Open Foveal"
!define MUI_FINISHPAGE_RUN_FUNCTION OpenFoveal
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes Foveal and its add-ons. Your studies and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that is running cannot be opened for writing. It may be recording, so it is never ended from here.
!macro RefuseWhileRunning PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\runtime\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\runtime\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Foveal is running. Close it, then press Retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro RefuseWhileFovealRuns
  !insertmacro RefuseWhileRunning python.exe
  !insertmacro RefuseWhileRunning pythonw.exe
!macroend

!macro ChangePath ACTION
  ExecWait '"$INSTDIR\runtime\pythonw.exe" "$INSTDIR\runtime\user_path.py" ${ACTION} "$INSTDIR\bin"'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
  StrCpy $INSTDIR "${FOLDER}"
FunctionEnd

Function un.onInit
  StrCpy $INSTDIR "${FOLDER}"
FunctionEnd

Function OpenFoveal
  ExecShell open "${SHORTCUT}"
FunctionEnd

Section
  !insertmacro RefuseWhileFovealRuns
  RMDir /r "$INSTDIR\runtime"
  SetOutPath "$INSTDIR"
  File /r "${FILES}/runtime" "${FILES}/bin"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  !insertmacro ChangePath add

  ; The shortcut starts here, so that no file dialog opens in the program's own folder.
  SetOutPath "$DOCUMENTS"
  CreateShortcut "${SHORTCUT}" "$INSTDIR\runtime\pythonw.exe" "-m app" "$INSTDIR\runtime\foveal.ico"

  WriteRegStr HKCU "${ENTRY}" DisplayName "Foveal"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\runtime\foveal.ico"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RefuseWhileFovealRuns
  !insertmacro ChangePath remove
  Delete "${SHORTCUT}"
  RMDir /r "$INSTDIR\runtime"
  RMDir /r "$INSTDIR\add-ons"
  Delete "$INSTDIR\bin\foveal.exe"
  RMDir "$INSTDIR\bin"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
