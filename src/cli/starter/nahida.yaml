# This bot's settings. Every one is optional: take the # from a line to use it.
# A change takes effect at the next `nahida start` or `nahida deploy`. `nahida config get` lists every key.
# Variables win over this file, and what you save in the console or with `nahida config set` wins over both.
# The file is built into the Worker, so keep keys in .dev.vars and write ${NAME} here.

## What the bot calls itself.
# name: Nahida

## The language of its own messages, en or zh, and the time zone of chats that have not chosen one.
# language: en
# timeZone: Asia/Shanghai

## What a stranger gets: pairing (a code for you to approve), allowlist (silence) or open (service as a guest).
# access: pairing

## The model that answers, and those that are tried when it fails. By default your key's provider picks.
# model: deepseek/deepseek-flash
# fallbackModels: [openai/gpt-6-luna]

## Any server that speaks OpenAI's API. Its model is then named home/qwen3.
# providers:
#   home:
#     type: openai-compatible
#     baseUrl: https://llm.example.com/v1
#     apiKey: ${HOME_API_KEY}

## How many model calls one message may lead to.
# agent:
#   maxSteps: 50

## The most tokens that the bot may use in a day.
# spending:
#   botTokens: 5000000
