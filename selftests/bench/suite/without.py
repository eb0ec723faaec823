# SPDX-License-Identifier: GPL-2.0
"""Leaves one mechanism out at a time. The switches are in without/without.c."""

from dataclasses import replace

from .model import Case

LEFT_OUT = (
    "no-successor:successor=0",
    "no-give-way:give_way=0",
    "no-scheduler:successor=0,give_way=0",
    "no-convoy:convoy=0",
    "no-hand-back:hand_back=0",
    "no-short-turn:short_turn=0",
    "no-deferral:defer_ns=0",
)


def leaving_out(case: Case) -> Case:
    return replace(case, switches=True, extra=LEFT_OUT)
