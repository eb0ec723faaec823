#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the bundle, this runs the kernel's script of the same name, with the bundle's libraries.

exec "$(dirname "$(realpath "$0")")/bench/enter" "$(nproc)" /selftests/run_kselftest.sh "$@"
