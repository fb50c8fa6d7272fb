import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from lensview.model.quiet import quietly


def test_one_thread_s_silence_is_not_another_s():
    inside, done = threading.Event(), threading.Event()

    def work():
        with quietly():
            inside.set()
            done.wait(60)
            warnings.warn("silenced", stacklevel=1)

    with ThreadPoolExecutor(1) as pool:
        quiet = pool.submit(work)
        inside.wait(60)
        try:
            with pytest.raises(UserWarning):  # the tests turn every warning into an error
                warnings.warn("heard", stacklevel=1)
            with quietly():  # which ends before the other thread's does
                warnings.warn("silenced", stacklevel=1)
        finally:
            done.set()
        quiet.result()
    with pytest.raises(UserWarning):
        warnings.warn("heard", stacklevel=1)
