#!/bin/sh
# Plays whichever program it is called as, for the box in $RDAQ_UPDATER_ROOT.
set -eu
box=$RDAQ_UPDATER_ROOT

[ "${0##*/}" != nvbootctrl ] || [ ! -e "$box/no-nvbootctrl" ] || exit 127

# Returns once it has downloaded deployment 7. Its last argument is the outcome to report, if any.
fleet_client() {
	shift $(($# - 1))
	echo "$1" >>"$box/fleet-runs"
	echo "entering suricatta main loop"
	[ "$1" != "-c 3" ] || exec sleep 60
	echo "Action ID for Update Action is 7"
	[ "$1" = "-c 0" ] || exec sleep 60
	until [ -s "$TMPDIR/action" ]; do sleep 0.1; done
	if [ -e "$box/no-room" ]; then
		# Nothing is ever free in /proc.
		mv "$TMPDIR" "$box/download"
		ln -s /proc/version "$TMPDIR"
	fi
	echo "Software Update started"
	[ ! -e "$box/no-room" ] || exec sleep 60
	sleep 0.3
}

case "${0##*/} $*" in
"rdaq check "*)
	id -u >"${2%/*}/checked-by"
	# The recordings' disk may not be mounted yet.
	[ "${3:-}" = --parse-only ] || ! grep -q replay "$2" || exit 2
	! grep -q newer "$2" || exit 2
	;;
"systemctl "*) echo "$*" >"$box/systemctl" ;;
"nvbootctrl verify") : >"$box/run/verified" ;;
"nvbootctrl get-current-slot") tr AB 01 <"$box/current" ;;
"nvbootctrl set-active-boot-slot "*) echo "$2" | tr 01 AB >"$box/active" ;;
"nvbootctrl "*)
	echo "Current bootloader slot: $(cat "$box/current")"
	echo "Active bootloader slot: $(cat "$box/active")"
	echo "Current rootfs slot: $(cat "$box/current")"
	cat "$box/dump"
	;;
"swupdate "*)
	case $* in
	*" -u -c "*) fleet_client "$@" ;;
	*) grep -c TRAILER >/dev/null ;;
	esac
	cp "$box/offered.json" "$TMPDIR/release.json"
	echo capsule >"$TMPDIR/tegra-bl.cap"
	sh "$HOOK" preinst B
	echo written >"$box/dev/p2"
	# A folder where the state's draft goes makes every save fail.
	[ ! -e "$box/fills-up" ] || mkdir "$box/data/update/state.new"
	sh "$HOOK" postinst B
	;;
esac
