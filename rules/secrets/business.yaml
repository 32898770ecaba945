# Payments, commerce, identity, content and productivity. See docs/secret-formats.md.
stripe:
  pattern: (sk|rk)_(live|test|prod|org)_<alnum:16+>
  # The sample test keys of Stripe's API reference.
  examples: [4eC39HqLyjWD, BQokikJOvBiI]
webhook-secret: whsec_<base64:24-88>
square:
  - (sq0atp|sq0csp|sq0csb)-<base64url:20+>
  - (sandbox-sq0csb|sq0rsp|sq0cgp)-<base64url:20+>
  - EAAA<base64url:56-64>
braintree: access_token$(production|sandbox)$<lower:16>$<hex:32>
paypal: A21AA<base64url:80-100>
plaid: access-(sandbox|development|production)-<uuid>
adyen: {keywords: adyen, pattern: "AQE<[A-Za-z0-9+/=-]:100+>"}
paddle: pdl_(live|sdbx)_apikey_<lower:26>_<alnum:22>_<alnum:3>
polar: polar_(oat|pat|at|rt|cs)_<base64url:32+>
razorpay: {keywords: razorpay, pattern: "<alnum:24>"}
mollie: {keywords: mollie, pattern: "(live|test)_<alnum:30>"}
gocardless: {keywords: gocardless, pattern: "(live|sandbox)_<base64url:40>"}
flutterwave: (FLWSECK|FLWSECK_TEST)-<hex:32>-X
mercado-pago: APP_USR-<digit:10-20>-<digit:6>-<hex:32>-<digit:6-12>
xendit: xnd_(production|development)_<base64url:36+>
midtrans: (SB-|)Mid-server-<base64url:20+>
omise: skey_(test_|)<lower:19>
checkout-com: sk_sbox_<base64url:20+>
binance: {keywords: binance, pattern: "<alnum:64>"}
etherscan: {keywords: etherscan, pattern: "<upper:34>"}
infura: .infura.io/(v3|ws/v3)/<secret><hex:32>
alchemy: .g.alchemy.com/v2/<secret><base64url:20-40>
shopify: (shpat|shpca|shppa|shpss)_<[a-fA-F0-9]:32>
woocommerce: cs_<hex:40>
shippo: shippo_(live|test)_<base64url:28+>
easypost: (EZAK|EZTK)<alnum:54>
duffel: duffel_(live|test)_<base64url:35+>
lob: {keywords: lob_, pattern: "(live|test)_<hex:35>"}
salesforce: 00D<alnum:12-15>!<[A-Za-z0-9_.]:80-120>
salesforce-refresh-token: 5Aep861<[A-Za-z0-9_.]:70-90>
hubspot: pat-(na1|na2|na3|eu1|eu2|ap1)-<uuid>
zoho: 1000.<hex:32>.<hex:32>
zendesk: {keywords: zendesk, pattern: "<alnum:40>"}
freshdesk: {keywords: freshdesk, pattern: "<alnum:20>"}
intercom: dG9rO<base64:50-56>
okta: {keywords: okta, pattern: "00<base64url:40>"}
auth0: {keywords: auth0, pattern: "<base64url:64>"}
stytch: secret-(live|test)-<base64url:28+>
ory: ory_(pat|wak|at|rt|st|ac)_<[A-Za-z0-9_.-]:32+>
notion:
  - ntn_<alnum:32+>
  - secret_<alnum:43>
airtable: pat<alnum:14>.<hex:64>
linear: lin_(api|oauth)_<base64url:28+>
asana: {keywords: asana, pattern: "<digit:1>/<[0-9/]:16-33>:<hex:32>"}
trello: ATTA<[a-fA-F0-9]:72>
clickup: pk_<digit:6-9>_<upper:32>
figma: (figd|figu|figr)_<base64url:32+>
frame-io: fio-u-<base64url:52+>
adobe: p8e-<base64url:26+>
dropbox: sl.(u.|)<base64url:130+>
typeform: tfp_<word:40+>
contentful: CFPAT-<base64url:35+>
sanity: {keywords: sanity, pattern: "sk<alnum:79-180>"}
mapbox: (sk|tk).eyJ<base64url:20+>.<base64url:20+>
openweather: {keywords: openweather, pattern: "<hex:32>"}
rapidapi: <lower:10>msh<hex:15>p1<hex:5>jsn<hex:12>
liveblocks: sk_dev_<base64url:52+>
segment: {keywords: segment_write, pattern: "<alnum:32>"}
mixpanel: {keywords: mixpanel, pattern: "<hex:32>"}
amplitude: {keywords: amplitude, pattern: "<hex:32>"}
amazon-refresh-token: (Atzr|Atza)|<base64url:100+>
ebay: "v^1.1#i^1#<[A-Za-z0-9+/=^#]:60+>"
chargebee: {keywords: chargebee, pattern: "(live|test)_<alnum:32-40>"}
asaas: $aact_<[A-Za-z0-9_+/=:]:60+>
mercury: secret-token:<[A-Za-z0-9_-]:30+>
brex: bxt_<alnum:32+>
coinbase: {keywords: coinbase, pattern: "<alnum:32>"}
kraken: {keywords: kraken, pattern: "<base64:56-88>"}
bitcoin-extended-key: (xprv|yprv|zprv|tprv)<alnum:107>
stellar-seed: {keywords: stellar, pattern: "S<base32:55>"}
quicknode: .quiknode.pro/<secret><hex:40>
smartsheet: {keywords: smartsheet, pattern: "<alnum:26-37>"}
storyblok: {keywords: storyblok, pattern: "<alnum:22>tt"}
wordpress-application-password: {keywords: [wordpress, wp_app], pattern: "<alnum:24>"}
ghost-admin: {keywords: ghost_, pattern: "<hex:24>:<hex:64>"}
