; The Windows installer: for one user, with no administrator. installer.py gives it
; VERSION, BUNDLE (the folder to install), ICON, REMOVALS (a script) and OUTPUT.

!ifdef AMD64 ; Wine runs only 64-bit programs
  Target amd64-unicode
!else
  Unicode true
!endif

!include MUI2.nsh
!include FileFunc.nsh

!define NAME "Ascend Viewer"
!define PROGRAM "$INSTDIR\ascend-viewer.exe"
!define CLASSES "Software\Classes"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\AscendViewer"

Name "${NAME}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${UNINSTALL}" InstallLocation
RequestExecutionLevel user
SetCompressor zlib
ManifestDPIAware true

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString OpenWith ${LANG_ENGLISH} "Open with Ascend Viewer"
LangString OpenWith ${LANG_SIMPCHINESE} "用 Ascend Viewer 打开"
LangString Workspace ${LANG_ENGLISH} "Ascend Viewer workspace"
LangString Workspace ${LANG_SIMPCHINESE} "Ascend Viewer 工作区"
LangString Extract ${LANG_ENGLISH} "Ascend Viewer extract"
LangString Extract ${LANG_SIMPCHINESE} "Ascend Viewer 提取包"

!macro Associate suffix class title
  WriteRegStr HKCU "${CLASSES}\${suffix}" "" "${class}"
  WriteRegStr HKCU "${CLASSES}\${class}" "" "${title}"
  WriteRegStr HKCU "${CLASSES}\${class}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\${class}\shell\open\command" "" '"${PROGRAM}" "%1"'
!macroend

!macro Dissociate suffix class
  DeleteRegKey HKCU "${CLASSES}\${suffix}"
  DeleteRegKey HKCU "${CLASSES}\${class}"
!macroend

Section
  ; An earlier release removes its own files, which may differ from these.
  IfFileExists "$INSTDIR\uninstall.exe" 0 +2
    ExecWait '"$INSTDIR\uninstall.exe" /S _?=$INSTDIR'
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  SetOutPath "$DOCUMENTS" ; the shortcut starts here, and so do the dialogs that save a file
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${PROGRAM}"

  WriteRegStr HKCU "${CLASSES}\Directory\shell\AscendViewer" "" "$(OpenWith)"
  WriteRegStr HKCU "${CLASSES}\Directory\shell\AscendViewer" Icon "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\Directory\shell\AscendViewer\command" "" '"${PROGRAM}" "%1"'
  !insertmacro Associate .ascend-workspace AscendViewer.Workspace "$(Workspace)"
  !insertmacro Associate .ascend-extract AscendViewer.Extract "$(Extract)"
  ${RefreshShellIcons}

  WriteRegStr HKCU "${UNINSTALL}" DisplayName "${NAME}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "${PROGRAM},0"
  WriteRegStr HKCU "${UNINSTALL}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1
SectionEnd

Section Uninstall
  ; File by file, so that anything a user saved in the folder stays. So do the settings.
  !include /CHARSET=UTF8 "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"
  DeleteRegKey HKCU "${CLASSES}\Directory\shell\AscendViewer"
  !insertmacro Dissociate .ascend-workspace AscendViewer.Workspace
  !insertmacro Dissociate .ascend-extract AscendViewer.Extract
  DeleteRegKey HKCU "${UNINSTALL}"
SectionEnd
