#!/bin/sh
# Even a purge leaves the data under /var/lib, and the user who owns it.
set -e
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
