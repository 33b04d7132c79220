"""What surrounds the pages: menus, scope bar, profile list, status bar and start page."""
