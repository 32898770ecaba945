# Chat, mail, telephony and social networks. See docs/secret-formats.md.
slack:
  - (xoxb|xoxp|xoxa|xoxr|xoxs|xoxc|xoxo|xwfp)-<digit:1-14>-<[A-Za-z0-9-]:20+>
  - (xoxe.xoxb|xoxe.xoxp|xoxe)-<digit:1>-<alnum:100+>
  - xapp-<digit:1>-<upper:9-13>-<digit:10-14>-<alnum:32-64>
slack-cookie: xoxd-<[A-Za-z0-9%+/]:60+>
slack-webhook: hooks.slack.com/(services|workflows|triggers)/<secret><[A-Za-z0-9/]:36+>
discord: (MT|Mj|Mz|ND|NT|Nj|Nz|OD|OT)<base64url:22-26>.<base64url:6>.<base64url:27-40>
discord-webhook: (discord|discordapp).com/api/(|v10/)webhooks/<digit:17-20>/<secret><base64url:40+>
telegram:
  - <digit:8-12>:AA<base64url:32-34>
  - api.telegram.org/(|file/)bot<secret><digit:8-12>:<base64url:34-36>
teams-webhook: IncomingWebhook/<secret><hex:32>/<uuid>
zapier-webhook: hooks.zapier.com/hooks/catch/<secret><digit:5-9>/<lower:6-8>
matrix: syt_<alnum:4-64>_<letter:20>_<alnum:6>
twilio-api-key: SK<hex:32>
twilio: {keywords: twilio, pattern: "<hex:32>"}
telnyx: KEY0<HEX:31>_<alnum:22>
vonage: {keywords: [vonage, nexmo], pattern: "<alnum:16>"}
messagebird: {keywords: messagebird, pattern: "<alnum:25>"}
sendgrid: SG.<base64url:20-24>.<base64url:39-50>
mailgun: {keywords: mailgun, pattern: ["key-<lower:32>", "<hex:32>-<hex:8>-<hex:8>"]}
mailgun-legacy: key-<hex:32>
mailchimp: <hex:32>-us<digit:1-2>
mandrill: {keywords: mandrill, pattern: "(md-|)<base64url:22>"}
brevo: (xkeysib|xsmtpsib)-<hex:64>-<alnum:16>
resend: re_<alnum:8-9>_<alnum:20-28>
mailersend: mlsn.<hex:64>
postmark: {keywords: postmark, pattern: "<uuid>"}
sparkpost: {keywords: sparkpost, pattern: "<hex:40>"}
klaviyo: pk_<hex:34>
onesignal: os_v2_(app|org)_<base64url:64+>
pubnub: sec-c-<base64url:36+>
facebook: EAA<alnum:90+>
instagram: (IGQVJ|IGQWR|IGAA)<base64url:100+>
twitter: {keywords: twitter, pattern: ["<alnum:45-50>", "AAAAAAAAAAAAAAAAAAAAA<[A-Za-z0-9%]:60+>"]}
linkedin: WPL_AP1.<alnum:16>.<base64:6>
pinterest: (pina|pinr)_<upper:80+>
twitch: {keywords: twitch, pattern: "<lower:30>"}
spotify: {keywords: spotify, pattern: "<hex:32>"}
zoom: {keywords: zoom_, pattern: "<alnum:32>"}
ifttt-webhook: maker.ifttt.com/trigger/<[A-Za-z0-9_/-]:1-100>/with/key/<secret><base64url:20+>
make-webhook: .make.com/<secret><lower:32>
feishu-webhook: /open-apis/bot/v2/hook/<secret><uuid>
pushbullet: {keywords: pushbullet, pattern: "o.<alnum:32>"}
pushover: {keywords: pushover, pattern: "<lower:30>"}
mailjet: {keywords: [mailjet, mj_apikey], pattern: "<hex:32>"}
novu: {keywords: novu, pattern: "<hex:32>"}
ably: {keywords: ably_, pattern: "<base64url:6>.<base64url:6>:<base64url:16-43>"}
tiktok: {keywords: tiktok, pattern: "(act|clt|rft).<[A-Za-z0-9!*._-]:50+>"}
