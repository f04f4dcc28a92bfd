CREATE TABLE `asides` (
	`slot` integer PRIMARY KEY NOT NULL,
	`aside` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `blobs` (
	`seq` integer PRIMARY KEY NOT NULL,
	`key` text NOT NULL,
	`name` text NOT NULL,
	`bytes` integer NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `blobs_key_unique` ON `blobs` (`key`);--> statement-breakpoint
CREATE TABLE `feed` (
	`id` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`item` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `history` (
	`seq` integer PRIMARY KEY NOT NULL,
	`conversation` integer NOT NULL,
	`run` text NOT NULL,
	`at` integer NOT NULL,
	`entry` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `inbox` (
	`seq` integer PRIMARY KEY NOT NULL,
	`lane` text NOT NULL,
	`place` integer NOT NULL,
	`ready_at` integer NOT NULL,
	`attempts` integer DEFAULT 0 NOT NULL,
	`item` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `jobs` (
	`id` integer PRIMARY KEY NOT NULL,
	`due_at` integer,
	`job` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `operations` (
	`code` text PRIMARY KEY NOT NULL,
	`expires_at` integer NOT NULL,
	`operation` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`seq` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`due_at` integer NOT NULL,
	`attempts` integer DEFAULT 0 NOT NULL,
	`failure` text,
	`item` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `pieces` (
	`key` text NOT NULL,
	`piece` integer NOT NULL,
	`body` blob NOT NULL,
	PRIMARY KEY(`key`, `piece`)
);
--> statement-breakpoint
CREATE TABLE `seen` (
	`key` text PRIMARY KEY NOT NULL,
	`at` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `state` (
	`id` integer PRIMARY KEY NOT NULL,
	`json` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tasks` (
	`number` integer PRIMARY KEY NOT NULL,
	`due_at` integer,
	`task` text NOT NULL
);
