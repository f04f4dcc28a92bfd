import * as z from "zod";

// Only the fields that the bot reads. Telegram adds others all the time, and they are passed over.

const text = z.string().optional();
const number = z.number().optional();
const id = z.int().optional();
const flag = z.boolean().optional();
/** A field that matters only by being there. */
const present = z.unknown().optional();

const user = z.object({
  id: z.int(),
  is_bot: flag,
  first_name: text,
  last_name: text,
  username: text,
  language_code: text,
});

const chat = z.object({ id: z.int(), type: z.string(), title: text, is_direct_messages: flag });

const entities = z
  .array(z.object({ type: z.string(), offset: z.int(), length: z.int(), url: text, user: user.optional() }))
  .optional();

const origin = z.object({
  sender_user: user.optional(),
  sender_user_name: text,
  sender_chat: chat.optional(),
  chat: chat.optional(),
});

const file = z.object({ file_id: z.string(), file_size: number, file_name: text, mime_type: text });
const recording = file.extend({ duration: number, title: text, performer: text }).optional();

const content = z.object({
  text,
  entities,
  caption: text,
  caption_entities: entities,
  photo: z.array(file.extend({ width: number })).optional(),
  document: file.optional(),
  sticker: file.extend({ emoji: text, is_animated: flag, is_video: flag }).optional(),
  voice: recording,
  audio: recording,
  video: recording,
  video_note: recording,
  location: z.object({ latitude: z.number(), longitude: z.number() }).optional(),
  venue: z.object({ title: text, address: text }).optional(),
  contact: z.object({ first_name: text, last_name: text, phone_number: text }).optional(),
  poll: z.object({ question: text, options: z.array(z.object({ text })).optional() }).optional(),
  dice: z.object({ emoji: text, value: number }).optional(),
  animation: recording,
  live_photo: present,
  paid_media: present,
  story: present,
  game: present,
  checklist: present,
  rich_message: present,
});

const place = z.object({ message_id: z.int(), chat, message_thread_id: id, is_topic_message: flag });
const author = { from: user.optional(), sender_chat: chat.optional() };

const message = z.object({
  ...content.shape,
  ...place.shape,
  ...author,
  date: z.number(),
  edit_date: number,
  media_group_id: text,
  migrate_to_chat_id: id,
  migrate_from_chat_id: id,
  forward_origin: origin.optional(),
  reply_to_message: content.extend({ ...author, forum_topic_created: present }).optional(),
  external_reply: content.extend({ origin }).optional(),
  quote: z.object({ text: z.string() }).optional(),
});

const callbackQuery = z.object({ id: z.string(), from: user, message: place.optional(), data: text });

const member = z.object({ status: z.string(), is_member: flag });
const membership = z.object({ chat, old_chat_member: member, new_chat_member: member });
const stop = z.object({ chat: chat.extend(user.shape), message_thread_id: id });

export const updateSchema = z.looseObject({
  update_id: z.int(),
  message: message.optional(),
  edited_message: message.optional(),
  callback_query: callbackQuery.optional(),
  my_chat_member: membership.optional(),
  stopped_message_generation: stop.optional(),
});

export type User = z.infer<typeof user>;
export type Entity = NonNullable<z.infer<typeof entities>>[number];
export type Origin = z.infer<typeof origin>;
export type Content = z.infer<typeof content>;
export type StoredFile = z.infer<typeof file>;
export type Place = Omit<z.infer<typeof place>, "message_id">;
export type Message = z.infer<typeof message>;
export type Member = z.infer<typeof member>;
export type Membership = z.infer<typeof membership>;
export type Stop = z.infer<typeof stop>;
export type Update = z.infer<typeof updateSchema>;
export type CallbackQuery = z.infer<typeof callbackQuery>;
