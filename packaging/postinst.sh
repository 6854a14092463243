#!/bin/sh
set -e
[ "$1" = configure ] || exit 0

systemd-sysusers @NAME@.conf
if [ -z "$2" ]; then
	# It may come to hold a password.
	name=@NAME@
	chgrp @USER@ "/etc/kiln/${name#kiln-}.conf"
	chmod 640 "/etc/kiln/${name#kiln-}.conf"
fi
# An upgrade restarts a service that is running. Jobs go on meanwhile.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart @NAME@.service || :
fi
