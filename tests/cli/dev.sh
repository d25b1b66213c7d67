#!/bin/sh
# Stands for ./dev in the README's first example, whose build has been done.
