# Formats that no one service owns. See docs/secret-formats.md.
# Many services name the kind of credential in its prefix.
api-key:
  pattern:
    - <lower:1-16>_(sk|pat|api|apikey|key|token|tok|secret|live|prod)_<alnum:24+>
    - <lower:1-16>_(sk|pat|api|key|token|secret)_(live|test|prod)_<alnum:24+>
    - <lower:1-16>-(sk|pat|apikey|secret|live)-<alnum:28+>
    - (sk|pat|apikey)_<alnum:32+>
  # Publishable keys, and the IDs of Stripe's Checkout sessions.
  examples: [pk_live_, pk_prod_, cs_live_, rzp_live_]
# A PEM private key in base64, as in a Kubernetes secret or a kubeconfig file.
encoded-private-key:
  - LS0tLS1CRUdJTiB(SU0EgUFJJVkFURSBLRVk|QUklWQVRFIEtFWS|FQyBQUklWQVRFIEtFW|PUEVOU1NIIFBSSVZBVEUg)<base64:60+>
paseto: (v2|v4).local.<base64url:60+>
jwt:
  pattern: eyJ<base64url:12+>.eyJ<base64url:8+>.<base64url:20+>
  # The examples of jwt.io, RFC 7519 and PyJWT.
  examples: [eyJzdWIiOiIxMjM0NTY3ODkw, eyJpc3MiOiJqb2Ui, eyJzb21lIjoicGF5bG9hZCJ9]
