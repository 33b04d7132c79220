"""Jobs for worker processes, which must be able to import them."""

import os
import time

from ascend_viewer.model.errors import ProfileError


def process_id(progress):
    progress(0.5)
    return os.getpid()


def refuse(progress):
    raise ProfileError("not a profile")


def never_end(*arguments):
    arguments[-1](0.25)
    time.sleep(600)


def die(*arguments):
    os._exit(9)
