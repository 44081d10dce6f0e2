#!/bin/sh
# Does nothing. Running it shows that the user can become root.
