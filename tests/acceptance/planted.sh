#!/usr/bin/env bash
# Each planted fault still fits the code. `make planted-faults` runs them.
exec tests/planted/run.sh --apply
