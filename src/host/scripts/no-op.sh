#!/bin/sh
# Does nothing. That it starts at all shows that the user can become root.
