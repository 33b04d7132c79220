#!/bin/sh
# Installs Ascend Viewer for the current user. `install.sh --uninstall` removes it again.
set -eu

bundle=$(cd "$(dirname "$0")" && pwd -P)
data=${XDG_DATA_HOME:-$HOME/.local/share}
target=$data/ascend-viewer/app
command=$HOME/.local/bin/ascend-viewer
entry=$data/applications/ascend-viewer.desktop
vector_icon=$data/icons/hicolor/scalable/apps/ascend-viewer.svg
pixel_icon=$data/icons/hicolor/256x256/apps/ascend-viewer.png

copy_to() {
    mkdir -p "$(dirname "$2")"
    cp -PRp "$1" "$2"
}

# A desktop entry escapes a quoted argument twice, and doubles percent signs.
quoted_for_exec() {
    printf '"%s"' "$(printf '%s' "$1" | sed -e 's/[\\"`$]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')"
}

install_app() {
    # Copy before removing, since this script may be running from the installed copy.
    rm -rf "$target.new"
    copy_to "$bundle" "$target.new"
    rm -rf "$target"
    mv "$target.new" "$target"
    copy_to "$target/ascend-viewer.svg" "$vector_icon"
    copy_to "$target/ascend-viewer.png" "$pixel_icon"
    mkdir -p "$(dirname "$entry")" "$(dirname "$command")"
    {
        grep -v '^Exec=' "$target/ascend-viewer.desktop"
        printf 'Exec=%s %%F\n' "$(quoted_for_exec "$target/ascend-viewer")"
    } >"$entry"
    if [ -e "$command" ] && [ "$(readlink "$command")" != "$target/ascend-viewer" ]; then
        echo "$command belongs to another installation and was left as it is."
    else
        ln -sf "$target/ascend-viewer" "$command"
    fi
    echo "Ascend Viewer is in the applications menu. To remove it: $target/install.sh --uninstall"
}

uninstall_app() {
    if [ "$(readlink "$command")" = "$target/ascend-viewer" ]; then
        rm "$command"
    fi
    rm -rf "$target" "$entry" "$vector_icon" "$pixel_icon"
    rmdir "$(dirname "$target")" 2>/dev/null || true
    echo "Ascend Viewer was removed. Its settings and cache were kept."
}

case ${1:-} in
"") install_app ;;
--uninstall) uninstall_app ;;
*)
    echo "usage: $0 [--uninstall]" >&2
    exit 2
    ;;
esac
