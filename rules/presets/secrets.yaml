# Switches the secrets plugin on, as it is by default. `import: all` leaves this out, so that it
# does not override an outer `secrets: false`.
secrets:
  enabled: true
