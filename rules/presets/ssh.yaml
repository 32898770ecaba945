# The ssh options that run a command on this machine, where no rule would see it.
tools:
  bash:
    arguments:
      - command: ssh
        # ssh takes these names in any letter case, with `=` or a space before the value.
        anyArgMatches: '^(?:-[A-Za-z]*o)?(?:(?:[Pp][Rr][Oo][Xx][Yy]|[Ll][Oo][Cc][Aa][Ll])[Cc][Oo][Mm][Mm][Aa][Nn][Dd][ =]|[Pp][Ee][Rr][Mm][Ii][Tt][Ll][A-Za-z]{11}[ =]+[Yy])'
        decision: deny
        description: This option makes ssh run a command on this machine.
        alternative: Ask the user to put the setting in ~/.ssh/config.
