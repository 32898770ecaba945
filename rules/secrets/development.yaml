# Code hosts, registries, CI and monitoring. See docs/secret-formats.md.
github: {pattern: "(ghp|gho|ghu|ghs|ghr)_<alnum:30+>", checksum: crc32-base62}
github-fine-grained: github_pat_<base64url:50+>
github-installation: ghs_<digit:1-20>_eyJ<[A-Za-z0-9_.-]:100+>
gitlab:
  - (glpat|gloas|gldt|glrt|glrtr|glcbt|glptt|glft|glimt|glagent|glsoat|glffct|glwt)-<base64url:20+>
  - (glpat|glrt|glrtr)-<base64url:20+>.<lower:2>.<lower:9>
  - (glpat|glrt)-<base64url:20+>.<lower:9>
  - GR1348941<base64url:20>
bitbucket:
  - ATBB<alnum:24-40>
  - BBDC-<base64:40+>
atlassian: (ATATT|ATCTT)<[A-Za-z0-9_=-]:100+>
gitea: {keywords: [gitea, forgejo], pattern: "<hex:40>"}
sourcegraph:
  - sgp_(|local_)<hex:40>
  - sgp_<hex:16>_<hex:40>
npm: {pattern: "npm_<alnum:36>", checksum: crc32-base62}
pypi: pypi-AgE<base64url:50+>
rubygems: rubygems_<base64url:36+>
crates-io: cio<alnum:32>
nuget: oy2<lower:43>
clojars: CLOJARS_<base64url:44+>
docker-hub: dckr_(pat|oat)_<base64url:22+>
docker-swarm: SWMTKN-1-<lower:48-50>-<lower:25>
artifactory:
  - AKCp<alnum:69>
  - cmVmdGtu<alnum:56>
jsr: (jsrp|jsrd|jsrw)_<base64url:24+>
open-vsx: (ovsxp|ovsxat)_<uuid>
circleci: (CCIPAT|CCIPRJ)_<alnum:20-24>_<hex:40>
buildkite: (bkua|bkaa|bkaj|bkar|bkct|bkpt|bkpat|bkps)_<[A-Za-z0-9_.-]:40+>
travis-ci: {keywords: travis, pattern: "<base64url:22>"}
codecov: {keywords: codecov, pattern: "<uuid>"}
coveralls: {keywords: coveralls, pattern: "<alnum:32-37>"}
harness: (pat|sat).<base64url:22>.<hex:24>.<alnum:20>
octopus-deploy: {keywords: octopus, pattern: "API-<upper:26-32>"}
bitrise: bitpat_<base64url:60+>
chromatic: chpt_<hex:15>
sonarqube: (squ|sqa|sqp)_<alnum:28+>
snyk: {keywords: snyk, pattern: "<uuid>"}
infracost: ico-<alnum:24+>
postman:
  - PMAK-<hex:24>-<hex:34>
  - PMAT-<base64url:20+>
readme: rdme_<base64url:52+>
prefect: (pnu|pnb)_<alnum:24+>
trigger-dev: tr_(dev|prod|stg|pat)_<base64url:20+>
inngest: signkey-(prod|test|branch)-<base64url:48+>
launchdarkly: {keywords: [launchdarkly, ld_sdk, ld_api], pattern: "(api|sdk)-<uuid>"}
sentry:
  - (sntryu|sntrya|sntryi)_<base64url:48+>
  - sntrys_<[A-Za-z0-9+/=_]:60+>
grafana-service-account: glsa_<alnum:32>_<hex:8>
grafana-cloud: glc_<base64:32+>
grafana-api-key: eyJrIjoi<base64:60+>
datadog: {keywords: [datadog, dd_api, dd_app, dd-api, dd-app], pattern: ["<hex:32>", "<hex:40>"]}
new-relic:
  - NRAK-<base64url:20+>
  - (NRII|NRIQ)-<base64url:26+>
  - <lower:32-40>NRAL
  - (NRAA|NRRA|NRSP)-<[A-Za-z0-9-]:27-44>
dynatrace: dt0(c01|s01|s02|s03|s04|s06|s08|s09|s16).<upper:8-24>.<upper:64>
honeycomb-header: "(x-honeycomb-team|X-Honeycomb-Team)<[=: ]:1-2><secret><alnum:20+>"
honeycomb: (hcaik|hcxik|hcbik)_<base64url:40+>
logfire: pylf_v1_<lower:2>_<alnum:40-48>
axiom: (xaat|xapt)-<uuid>
posthog: (phx|phs)_<alnum:28+>
rollbar: {keywords: rollbar, pattern: "<hex:32>"}
pagerduty: pd(us|eu)+_<base64url:40+>
opsgenie: {keywords: [opsgenie, geniekey], pattern: "<uuid>"}
splunk: {keywords: splunk, pattern: "<uuid>"}
browserstack: {keywords: browserstack, pattern: "<alnum:20>"}
sauce-labs: {keywords: [saucelabs, sauce_access], pattern: "<uuid>"}
shodan: {keywords: shodan, pattern: "<alnum:32>"}
virustotal: {keywords: virustotal, pattern: "<hex:64>"}
wakatime: waka_<uuid>
laravel-app-key: {keywords: app_key, pattern: "base64:<base64:43>"}
django-secret-key: django-insecure-<[a-z0-9!@#$%^&*()_=+-]:50>
sentry-legacy: {keywords: sentry, pattern: "<hex:64>"}
jenkins: {keywords: jenkins, pattern: "11<hex:32>"}
teamcity: eyJ0eXAiOiAiVENWMiJ9.<[A-Za-z0-9_.-]:60+>
youtrack: perm(:|-)<[A-Za-z0-9+/=]:4-64>.<[A-Za-z0-9+/=]:4-64>.<alnum:30>
packagist: packagist_(ort|uut|out)_<hex:60+>
endor-labs: endr+<[A-Za-z0-9-]:16>
semgrep: {keywords: semgrep, pattern: "<hex:64>"}
socket: sktsec_<base64url:40+>
depot: depot_(project|org)_<hex:64>
sumo-logic: .sumologic.com/receiver/v1/http/<secret><base64url:60+>
