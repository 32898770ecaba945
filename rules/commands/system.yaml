takesOperands: true
target: machine
rules:
  - name: recursive-permissions
    program: [chmod, chown, chgrp, setfacl]
    with: [--recursive|-R]
    paths: [/, /bin, /boot, /dev, /etc, /home, /lib*, /opt, /root, /sbin, /srv, /usr, /var, /usr/bin, /usr/sbin, /usr/lib*, /usr/share,
      /usr/local, /var/lib, /var/log, /etc/ssh, /home/*, /Users, /Users/*, /System, /Library, "~"]
    irreversible: true
    reason: Overwrites the owner or mode of every file in a system or home directory.
    impact: apply {operands}
    lesson: The earlier values are recorded nowhere, and sudo and ssh refuse files with the wrong ones.
    alternative: Change only the files that need it.
    shouldMatch: [sudo chmod -R 777 /, chown -R me /usr/, chmod --recursive a+w ~, cd /etc && chown -R me .]
    shouldPass: [chmod -R u+w build, chmod 755 /opt, chown -R $USER ~/.npm, chmod -R 755 "$OUTPUT"]
  - name: shutdown
    program: [shutdown, reboot, poweroff, halt]
    without: [-c|-k|--show|--wtmp-only|-w]
    reason: Stops the machine, and every session on it.
    shouldMatch: [sudo shutdown -h now, reboot]
    shouldPass: [shutdown -c, reboot --help]
  - name: systemctl-shutdown
    program: [systemctl, loginctl]
    subcommand: reboot|soft-reboot|poweroff|halt|kexec|rescue|emergency|suspend|hibernate
    without: [--dry-run|-h]
    withoutOperands: "*"
    reason: Stops the machine or a user's sessions.
    shouldMatch: [systemctl reboot, systemctl -i poweroff]
    shouldPass: [systemctl status reboot.target, systemctl restart $UNIT, systemctl $ACTION nginx]
  - name: end-sessions
    program: [systemctl, loginctl]
    subcommand: [terminate-user|kill-user, start|isolate reboot.target|poweroff.target|halt.target|rescue.target|emergency.target]
    commandLine: "*-user*|*.target*"
    reason: Stops the machine or a user's sessions.
    shouldMatch: [loginctl terminate-user ana, systemctl isolate rescue.target]
    shouldPass: [systemctl start $UNIT]
  - name: change-runlevel
    program: [init, telinit]
    subcommand: 0|1|6
    reason: Stops the machine, and every session on it.
    shouldMatch: [sudo init 0]
    shouldPass: [telinit q]
  - name: remove-crontab
    program: crontab
    valueOptions: [-u]
    with: [-r]
    reason: Deletes all of a user's scheduled jobs.
    alternative: Save them first with `crontab -l`.
    shouldMatch: [crontab -r, crontab -u root -ir]
    shouldPass: [crontab -l]
  - name: remove-user-home
    program: [userdel, deluser]
    with: [--remove|-r|--remove-home|--remove-all-files]
    irreversible: true
    reason: Deletes an account with its home directory.
    shouldMatch: [userdel -r ana]
    shouldPass: [deluser ana docker]
  - name: kill-all
    program: kill
    commandLine: ["-1|* -1|* -1 *", "!-l *|!-0 *|!-s 0 *"]
    reason: Signals every process that the user owns.
    alternative: Kill one process by its id.
    shouldMatch: [kill -9 -1, kill -s TERM -- -1]
    shouldPass: [kill -1 4242, kill -9 $PID]
  - name: killall5
    program: killall5
    reason: Signals every process outside this session.
    shouldMatch: [killall5 -9]
    shouldPass: [killall5 --help]
  - name: kill-runtime
    program: [pkill, killall]
    valueOptions: [--signal, --parent|-P, --euid|--user|-u, --uid|-U, --pgroup|-g, --terminal|-t, --pidfile|-F]
    without: [--parent|-P|--pgroup|-g|--pidfile|-F|-0, --signal=0, -STOP|-CONT]
    operands: ["node|nodejs|bun|deno|npm|python|python[23]|python3.[0-9]|python3.[0-9][0-9]|java|ruby|php|perl|dotnet|bash|sh|zsh|fish|tmux|ssh|sshd|code|electron|claude|codex|."]
    reason: Kills every process of a shared runtime, including other projects' and possibly this agent.
    impact: kill every {operands}
    alternative: Kill one process by its id, or use `pkill -f` with its full command line.
    shouldMatch: [pkill node, killall -9 python3, pkill -HUP -f java]
    shouldPass: [pkill -f 'vite --port 5173', pkill -f 'node server.js', pkill -P 4242 node, pkill -f "server --port $PORT"]
  - name: kill-listed-runtime
    program: kill
    operandsFrom: ["pgrep node|pgrep -[fx] node|pidof node|pgrep java|pgrep -[fx] java|pidof java",
      "pgrep python|pgrep -[fx] python|pidof python|pgrep python3|pgrep -[fx] python3|pidof python3",
      "ps * grep node ? *|ps * grep java ? *|ps * grep python ? *|ps * grep python3 ? *|!*grep * ? grep [!-]*|!* head*|!*awk *[/~=]*"]
    reason: Kills every process of a shared runtime, including other projects' and possibly this agent.
    shouldMatch: [kill $(pgrep node), pgrep -f python | xargs kill -9, ps ax | grep node | grep -v grep | cut -c1-7 | xargs kill]
    shouldPass: [kill $(pgrep -f 'node server.js'), ps ax | grep node | grep vite | cut -c1-7 | xargs kill]
  - name: kill-user
    program: [pkill, killall]
    valueOptions: [--signal]
    with: [--euid|--user|-u|--uid|-U=*]
    withoutOperands: "*"
    reason: Kills every process of a user.
    shouldMatch: [pkill -u ana]
    shouldPass: [pkill -u ana vite]
