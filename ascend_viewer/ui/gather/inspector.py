"""The inspector's sections of this page."""

from ascend_viewer.ui.inspector.section import Section

SECTIONS: tuple[type[Section], ...] = ()
