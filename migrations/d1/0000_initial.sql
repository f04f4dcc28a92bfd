CREATE TABLE `codes` (
	`issuer` text PRIMARY KEY NOT NULL,
	`role` text NOT NULL,
	`hash` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `groups` (
	`id` text PRIMARY KEY NOT NULL,
	`enabled` integer,
	`trigger` text,
	`former_id` text
);
--> statement-breakpoint
CREATE TABLE `links` (
	`identity` text PRIMARY KEY NOT NULL,
	`person` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `people` (
	`identity` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`added_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `people_role` ON `people` (`role`);--> statement-breakpoint
CREATE TABLE `requests` (
	`code` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`subject` text NOT NULL,
	`label` text NOT NULL,
	`language` text,
	`denied` integer DEFAULT false NOT NULL,
	`told_at` integer,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `audit` (
	`id` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`event` text NOT NULL,
	`subject` text NOT NULL,
	`actor` text,
	`session` text,
	`detail` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `fact_spaces` (
	`id` integer PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`forgot_at` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `fact_spaces_name_unique` ON `fact_spaces` (`name`);--> statement-breakpoint
CREATE TABLE `fact_vectors` (
	`fact` integer PRIMARY KEY NOT NULL,
	`vector` blob NOT NULL
);
--> statement-breakpoint
CREATE TABLE `facts` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`space` integer NOT NULL,
	`text` text NOT NULL,
	`source` text NOT NULL,
	`by` text NOT NULL,
	`at` integer NOT NULL,
	`tainted` integer NOT NULL,
	`terms` text NOT NULL,
	`vector_model` text,
	`vector_failures` integer DEFAULT 0 NOT NULL,
	`sketch` blob
);
--> statement-breakpoint
CREATE UNIQUE INDEX `facts_text` ON `facts` (`space`,`text`);--> statement-breakpoint
CREATE TABLE `file_bodies` (
	`key` text PRIMARY KEY NOT NULL,
	`space` text NOT NULL,
	`bytes` integer NOT NULL,
	`in_bucket` integer NOT NULL,
	`by_guest` integer NOT NULL,
	`due_at` integer
);
--> statement-breakpoint
CREATE INDEX `file_bodies_space` ON `file_bodies` (`space`);--> statement-breakpoint
CREATE INDEX `file_bodies_due` ON `file_bodies` (`due_at`) WHERE due_at IS NOT NULL;--> statement-breakpoint
CREATE TABLE `file_chunks` (
	`body` text NOT NULL,
	`place` integer NOT NULL,
	`base64` text NOT NULL,
	PRIMARY KEY(`body`, `place`)
);
--> statement-breakpoint
CREATE TABLE `file_versions` (
	`id` integer PRIMARY KEY NOT NULL,
	`space` text NOT NULL,
	`workspace` text NOT NULL,
	`path` text NOT NULL,
	`bytes` integer NOT NULL,
	`replaced_at` integer NOT NULL,
	`tainted` integer NOT NULL,
	`version` text NOT NULL,
	`body` text,
	`content` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `file_versions_file` ON `file_versions` (`space`,`workspace`,`path`);--> statement-breakpoint
CREATE INDEX `file_versions_bodies` ON `file_versions` (`body`) WHERE body IS NOT NULL;--> statement-breakpoint
CREATE TABLE `files` (
	`space` text NOT NULL,
	`workspace` text NOT NULL,
	`path` text NOT NULL,
	`bytes` integer NOT NULL,
	`written_by` text NOT NULL,
	`written_at` integer NOT NULL,
	`tainted` integer NOT NULL,
	`version` text NOT NULL,
	`skill` text,
	`body` text,
	`content` text NOT NULL,
	PRIMARY KEY(`space`, `workspace`, `path`)
);
--> statement-breakpoint
CREATE INDEX `files_skills` ON `files` (`space`,`workspace`,`path`,`skill`) WHERE skill IS NOT NULL;--> statement-breakpoint
CREATE INDEX `files_checklists` ON `files` (`space`) WHERE path = 'HEARTBEAT.md';--> statement-breakpoint
CREATE INDEX `files_bodies` ON `files` (`body`) WHERE body IS NOT NULL;--> statement-breakpoint
CREATE TABLE `guest_spaces` (
	`space` text NOT NULL,
	`workspace` text NOT NULL,
	`held` integer NOT NULL,
	PRIMARY KEY(`space`, `workspace`)
);
--> statement-breakpoint
CREATE TABLE `installed_plugins` (
	`id` text PRIMARY KEY NOT NULL,
	`current` text,
	`previous` text,
	`uploaded` text
);
--> statement-breakpoint
CREATE TABLE `plugin_releases` (
	`digest` text PRIMARY KEY NOT NULL,
	`bytes` integer NOT NULL,
	`uploaded_at` integer NOT NULL,
	`declaration` text NOT NULL,
	`consulted_for` text,
	`consultation` text,
	`code` text
);
--> statement-breakpoint
CREATE TABLE `address` (
	`id` integer PRIMARY KEY NOT NULL,
	`origin` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `node_codes` (
	`name` text PRIMARY KEY NOT NULL,
	`hash` text NOT NULL,
	`relays` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `nodes` (
	`name` text PRIMARY KEY NOT NULL,
	`paired_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `plugin_data` (
	`plugin` text NOT NULL,
	`kind` text NOT NULL,
	`key` text NOT NULL,
	`size` integer NOT NULL,
	`object` text,
	`body` text,
	PRIMARY KEY(`plugin`, `kind`, `key`)
);
--> statement-breakpoint
CREATE TABLE `settings` (
	`version` integer PRIMARY KEY NOT NULL,
	`sealed` text NOT NULL,
	`saved_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tool_lists` (
	`revision` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`key` text NOT NULL,
	`list` text,
	`error` text,
	`failures` integer NOT NULL,
	`retry_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tool_lists_key_unique` ON `tool_lists` (`key`);--> statement-breakpoint
CREATE TABLE `totals` (
	`day` text PRIMARY KEY NOT NULL,
	`bot` integer NOT NULL,
	`others` integer NOT NULL,
	`counts` text DEFAULT '{}' NOT NULL,
	`lines` text DEFAULT '' NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `usage` (
	`day` text NOT NULL,
	`person` text NOT NULL,
	`session` text NOT NULL,
	`model` text NOT NULL,
	`job` text NOT NULL,
	`calls` integer NOT NULL,
	`input` integer NOT NULL,
	`output` integer NOT NULL,
	`cached` integer NOT NULL,
	`cache_write` integer NOT NULL,
	`reasoning` integer NOT NULL,
	`counted` integer NOT NULL,
	`cost` real NOT NULL,
	`last_call` integer NOT NULL,
	PRIMARY KEY(`day`, `person`, `session`, `model`, `job`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `erasures` (
	`person` text PRIMARY KEY NOT NULL,
	`identities` text NOT NULL,
	`cursor` text,
	`asked` integer NOT NULL,
	`ends_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sessions` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`name` text NOT NULL,
	`active_at` integer NOT NULL,
	`due_at` integer,
	`undelivered` integer DEFAULT 0 NOT NULL,
	`has_jobs` integer DEFAULT false NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `sessions_due` ON `sessions` (`due_at`) WHERE due_at IS NOT NULL;--> statement-breakpoint
CREATE TABLE `tasks` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`job` integer,
	`label` text NOT NULL,
	`status` text NOT NULL,
	`due_at` integer,
	`missed` integer NOT NULL,
	`queued_at` integer NOT NULL,
	`started_at` integer,
	`ended_at` integer,
	`tokens` integer NOT NULL,
	`fault` text,
	`lane` text,
	`leased_until` integer
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `tasks_queued` ON `tasks` (`queued_at`);--> statement-breakpoint
CREATE INDEX `tasks_open` ON `tasks` (`lane`,`status`,`leased_until`) WHERE lane IS NOT NULL;--> statement-breakpoint
CREATE TABLE `workspace_homes` (
	`space` text PRIMARY KEY NOT NULL,
	`workspace` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `workspaces` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`description` text NOT NULL,
	`template` text NOT NULL,
	`made_by` text NOT NULL,
	`made_at` integer,
	`active_on` text,
	`is_default` integer NOT NULL,
	`deleted_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `workspaces_name_unique` ON `workspaces` (`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `workspaces_default` ON `workspaces` (`is_default`) WHERE is_default;
--> statement-breakpoint
CREATE VIRTUAL TABLE `fact_terms` USING fts5(terms, content=facts, content_rowid=id, tokenize='porter unicode61 remove_diacritics 2');
--> statement-breakpoint
INSERT INTO `fact_terms` (fact_terms, rank) VALUES ('secure-delete', 1);
--> statement-breakpoint
CREATE TRIGGER `fact_added` AFTER INSERT ON `facts` BEGIN INSERT INTO fact_terms (rowid, terms) VALUES (new.id, new.terms); END;
--> statement-breakpoint
CREATE TRIGGER `fact_removed` AFTER DELETE ON `facts` BEGIN INSERT INTO fact_terms (fact_terms, rowid, terms) VALUES ('delete', old.id, old.terms); DELETE FROM fact_vectors WHERE fact = old.id; END;