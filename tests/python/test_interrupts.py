"""Ctrl-C leaks nothing wherever it comes, and a second one ends any wait for a kernel."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.unsanitized

POCL = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread"}

# Any handle that leaked would keep its fleet open, and so that fleet's threads.
LEAKS = f"""
        import gc, os, sys, time
        sys.path.append({str(Path(__file__).parent)!r})
        from interrupting import at_every_place
        from clfleet import Fleet, In, Kernel, Out, Resident, ndimage
        from clfleet._fleet import current_fleet
        gc.disable()
        source = "kernel void f(global const float *a, global float *b) {{ *b = *a; }}"
        image = np.ones((8, 8), "f4")
        kept, kept_kernel = Fleet(), Kernel(source)
        def threads():
            return len(os.listdir("/proc/self/task"))
        def work():
            with kept, Fleet():
                clfleet.sum(image)
                WORK
        work()
        default = current_fleet()
        most, count = threads(), 0
        for count in at_every_place(work):
            assert current_fleet() is default
        # Linux lists a thread for a moment after it has been joined.
        deadline = time.monotonic() + 20
        while threads() > most and time.monotonic() < deadline:
            time.sleep(0.01)
        print(count > 30, max(threads() - most, 0))
"""


@pytest.mark.parametrize(
    "work",
    [
        "ndimage.gaussian_filter(image, 1, output=np.empty_like(image).T)",
        "resident = Resident.from_array(image); clfleet.matmul(resident, image, out=resident)",
        "Kernel(source)(1, In(image), Out(image + 1, stride=1))",
        "kept_kernel(1, In(image), Out(image + 1, stride=1))",
    ],
    ids=["filter", "resident", "kernel", "kept kernel"],
)
def test_an_interrupt_anywhere_leaks_no_thread_and_leaves_the_block(work, python):
    assert python(LEAKS.replace("WORK", work), **POCL) == "True 0\n"


SPIN = """kernel void spin(global const volatile int *go, global volatile int *beat) {
    while (!*go)
        *beat = 1;
    *beat = 2;
}"""

# `interrupted` sends SIGINT from the time that `is_running`, until the action gives up.
STUCK = f"""
        import os, signal, sys, threading, time, weakref
        from clfleet import In, Out
        spin, go = clfleet.Kernel({SPIN!r}), np.zeros(64, "i4")
        def interrupted(action, is_running=lambda: True):
            handled, is_over = threading.Semaphore(0), threading.Event()
            def handle(_, frame):
                handled.release()
                if frame.f_globals.get("__package__") == "clfleet":
                    raise KeyboardInterrupt
            def send():
                while not is_over.wait(0.1):
                    if is_running():
                        os.kill(os.getpid(), signal.SIGINT)
                        if not handled.acquire(timeout=20):
                            os._exit(1)
            signal.signal(signal.SIGINT, handle)
            (sender := threading.Thread(target=send)).start()
            try:
                action()
            except KeyboardInterrupt:
                print("interrupted")
            is_over.set()
            sender.join()
"""


def test_a_kernel_that_is_given_up_keeps_its_memory_until_it_ends(python):
    program = """
        beat = weakref.ref((holder := [np.zeros(1 << 20, "i4")])[0])
        interrupted(lambda: spin(1, In(go), Out(holder.pop(), stride=1)), lambda: beat()[0])
        print(beat()[0])
        go[0] = 1
        while beat() is not None:
            clfleet.sum([1])
    """
    assert python(STUCK + program, **POCL) == "interrupted\n1\n"


def test_python_exits_with_a_kernel_that_never_ends(python):
    program = """
        beat = np.zeros(1 << 20, "i4")
        interrupted(lambda: spin(1, In(go), Out(beat, stride=1)), lambda: beat[0])
    """
    assert python(STUCK + program, **POCL) == "interrupted\n"


def test_the_wait_for_a_check_or_for_a_stuck_resident_array_ends_too(python):
    program = """
        def is_waiting():
            frame = sys._current_frames()[threading.main_thread().ident]
            return frame.f_code.co_name in ("_follow", "wait", "await_abandoned")
        beat = clfleet.Resident(1, "i4")
        interrupted(lambda: spin(1, In(go), Out(beat, stride=1), check=True), is_waiting)
        interrupted(lambda: beat[0], is_waiting)
    """
    assert python(STUCK + program, **POCL) == "interrupted\n" * 2
