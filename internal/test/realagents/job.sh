# Runs as root in the guest at each boot. It plays the stories named in /mnt/share/stories.
# shellcheck shell=bash
share=/mnt/share

# run USER STORY TEST [PROPERTY…] runs a test as a service, and adds to the story's log.
run() {
	local user=$1 results=$share/$2 test=$3
	shift 3
	systemd-run --quiet --wait --collect --uid="$user" "$@" -E "RESULTS=$results" -E LANG=C.UTF-8 \
		-E "PATH=/home/$user/bin:/usr/local/bin:/usr/bin:/bin" \
		sh -c "exec night -test.v -test.run '$test' >>$results/log 2>&1"
}

# play USER STORY TEST [PROPERTY…] plays a story as a new user, who is logged in.
play() {
	useradd --create-home --shell /bin/bash "$1"
	install -d -o "$1" "/home/$1/bin" "$share/$2"
	install -t "/home/$1/bin" $share/bin/{night,practice-watch}
	loginctl enable-linger "$1"
	run "$@" -p PAMName=login
}

# dismiss USER ends what a story has left running.
dismiss() {
	loginctl disable-linger "$1"
	loginctl kill-user --signal=KILL "$1"
}

# play_on PROCESSOR plays each story that no other processor has taken. A story stays on one,
# because Node and Bun have crashed when their threads ran on two emulated processors.
play_on() {
	local story test number=0 stories
	mapfile -t stories <$share/stories
	for story in "${stories[@]}"; do
		((++number))
		if [[ $story != relay ]] && mkdir "/run/taken-$story" 2>/dev/null; then
			test="^TestNight\$/^$story\$"
			[[ $story != guide ]] || test='^TestGuide$'
			play "owner$number" "$story" "$test" -p "CPUAffinity=$1"
			dismiss "owner$number"
		fi
	done
}

# The relay ends with a reboot, so it is played last. The disk keeps its writes until the power goes.
if [[ -d /home/owner0 ]]; then
	run owner0 relay '^TestAfterReboot$'
	exit
fi

install $share/bin/ntfy /usr/local/bin/
play_on 0 &
play_on 1 &
wait
if grep -qx relay $share/stories; then
	play owner0 relay '^TestRelay$'
	systemctl reboot
	sleep infinity
fi
