/** For each space of each workspace. Earlier versions count towards the bytes, and the oldest make way. */
export const QUOTA = { files: 1000, textBytes: 10_000_000, skills: 30, versions: 500, versionsOfFile: 10 };

/**
 * Bytes of bodies: in one space, in one that a guest adds to, in the whole bot, and of guests in the whole bot.
 * The Free plan has 500 MB of D1, where a body takes a third more than its size, and 10 GB of R2.
 */
export const BODY_QUOTA = {
  database: { space: 100_000_000, guestSpace: 25_000_000, bot: 200_000_000, guests: 75_000_000 },
  bucket: { space: 1_000_000_000, guestSpace: 25_000_000, bot: 5_000_000_000, guests: 1_000_000_000 },
};

/** The least that a body counts as in the bot's totals, which bounds the rows that adding them up reads. */
export const LEAST_BODY_BYTES = 50_000;

/**
 * The text of all spaces that guests write in. The second half is kept for small ones, so that a few guests
 * cannot take it from all the others. Each row counts `rowBytes` more, for its path and its indexes.
 */
export const GUEST_TEXT = { bytes: 100_000_000, smallSpace: 100_000, rowBytes: 500 };
