import subprocess
import sys

STARTED_AS_THE_COMMAND = """
import gc, sys
from ascend_viewer.ui.app import prepare_application
sys.argv[0] = "ascend-viewer"
application = prepare_application("light")
children = len(application.children())
prepare_application("light")
print(application.windowIcon().isNull(), gc.isenabled(), len(application.children()) - children)
"""


def test_the_application_is_set_up_once_though_qt_names_it_after_the_command():
    command = [sys.executable, "-c", STARTED_AS_THE_COMMAND]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["False", "False", "0"]
