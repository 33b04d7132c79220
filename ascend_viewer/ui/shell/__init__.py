"""What surrounds the pages: menus, toolbar, page list, status bar and start page."""
