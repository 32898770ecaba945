# Model providers and machine learning platforms. See docs/secret-formats.md.
anthropic: sk-ant-<base64url:32+>
openai:
  - sk-(proj|svcacct|admin|service|None)-<base64url:32+>
  - sk-<alnum:20>T3BlbkFJ<alnum:20>
openrouter: sk-or-v1-<base64url:48+>
# DeepSeek, Moonshot, DashScope, Stability and many compatible gateways share this prefix.
model-api-key: sk-<alnum:32+>
hugging-face: (hf_|api_org_)<alnum:34-40>
groq: gsk_<alnum:36+>
xai: xai-<alnum:52+>
perplexity: pplx-<base64url:28+>
replicate: r8_<alnum:37-40>
fireworks: fw_<alnum:22-32>
cerebras: csk-<alnum:28+>
nvidia: nvapi-<base64url:48+>
anyscale: esecret_<base64url:20+>
together: tgp_v1_<base64url:32+>
langsmith: lsv2_(pt|sk)_<hex:32>_<hex:10>
langfuse: sk-lf-<uuid>
llama-cloud: llx-<alnum:32+>
pinecone: pcsk_<base64url:48+>
voyage: {keywords: voyage, pattern: "pa-<base64url:43>"}
jina: jina_<base64url:44+>
tavily: tvly-(|dev-|prod-)<alnum:32-56>
firecrawl: fc-<hex:32>
e2b: e2b_<alnum:28+>
runpod: rpa_<alnum:28+>
helicone: sk-helicone-<[a-z0-9-]:28-40>
apify: apify_api_<base64url:20+>
browserbase: bb_(live|test)_<base64url:20+>
amazon-bedrock:
  - ABSK<base64:100+>
  - bedrock-api-key-<base64:100+>
elevenlabs: sk_<hex:48>
wandb: wandb_v1_<base64url:56+>
cohere: {keywords: [cohere, co_api], pattern: "<alnum:40>"}
mistral: {keywords: mistral, pattern: "<alnum:32>"}
deepgram: {keywords: deepgram, pattern: "<hex:40>"}
assemblyai: {keywords: assemblyai, pattern: "<hex:32>"}
baseten: {keywords: baseten, pattern: "<alnum:8>.<alnum:32>"}
fal: {keywords: [fal_key, fal-ai], pattern: "<uuid>:<hex:32>"}
cartesia: sk_car_<base64url:20+>
nebius: {keywords: nebius, pattern: "v1.<[A-Za-z0-9_.-]:100+>"}
modal: {keywords: modal_, pattern: "as-<alnum:22>"}
cursor: key_<hex:64>
tinybird: p.eyJ1Ij<[A-Za-z0-9_.-]:80+>
