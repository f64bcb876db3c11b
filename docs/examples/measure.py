#!/usr/bin/env python3
"""Measures the probes named on the command line through ctypes, and reads the results as JSON."""
import ctypes
import json
import sys

library = ctypes.CDLL("libexitlab.so.0")
library.exitlab_error.restype = ctypes.c_char_p
library.exitlab_close.restype = None


def measure(probes, **settings):
    lab, text = ctypes.c_void_p(), ctypes.c_char_p()

    def check(status):
        if status < 0:
            raise OSError(-status, library.exitlab_error(lab).decode(errors="replace"))

    try:
        check(library.exitlab_open(ctypes.byref(lab), None))
        for probe in probes:
            check(library.exitlab_select(lab, probe.encode()))
        for key, value in settings.items():
            check(library.exitlab_set(lab, key.encode(), str(value).encode()))
        check(library.exitlab_run(lab))
        check(library.exitlab_json(lab, ctypes.byref(text)))
        return json.loads(text.value)["results"]
    finally:
        library.exitlab_close(lab)


if __name__ == "__main__":
    try:
        results = measure(sys.argv[1:] or ["exit.mmio"], runs=3, samples=200)
    except OSError as error:
        sys.exit(error.strerror)
    for result in results:
        if result["status"] == "ok":
            print(f"{result['probe']} p50: {result['p50']:.0f} ns, proof {result['proof']}")
        else:
            print(f"{result['probe']} {result['status']}: {result['reason']}")
