import { explain } from "nahida-sdk";
import { fileService } from "../../src/host/workspace.ts";
import { workspaceManager } from "../../src/host/workspace-manager.ts";
import { listChecklists } from "../../src/store/checklists.ts";
import { openDatabase } from "../../src/store/database.ts";
import { eraseFiles, sweepFiles } from "../../src/store/file-erasure.ts";
import { migrateD1 } from "../../src/store/migrations.ts";

const state = {};
let migrated: Promise<void>;

/** Makes one call to the file store. From round trip `resetAt` on, all fail, as they do in a session that was reset. */
export default {
  async fetch(request, env) {
    migrated ??= migrateD1(env.DB);
    await migrated;
    const { call, args, person = "1", role = "owner", workspace = "main", ...rest } = await request.json();
    const database = openDatabase(env.DB);
    const bucket = rest.bucket ? env.BLOBS : undefined;
    let trips = 0;
    const access = {
      database: async () => (trips++ >= rest.resetAt ? Promise.reject(new Error("Reset.")) : database),
      bucket,
      workspace,
      chat: { kind: "private", channel: "test", id: person },
      caller: { identity: `test:${person}`, person: `test:${person}`, role },
      isSuspect: () => false,
      taint() {},
      state: () => state,
    };
    const files = fileService(access);
    const calls = {
      ...files,
      manage: (method, argument) => workspaceManager(access)[method](argument),
      writeBytes: (path, base64) => files.writeBytes(path, Uint8Array.fromBase64(base64)),
      fill: (path, length, byte = 0) => files.writeBytes(path, new Uint8Array(length).fill(byte)),
      readBytes: async (path) => (await files.readBytes(path))?.toBase64(),
      checklists: () => listChecklists(database),
      erase: (spaces) => eraseFiles(database, bucket, spaces),
      sweep: (days) => sweepFiles(database, bucket, Date.now() + days * 86_400_000),
    };
    return Response.json(
      await calls[call](...args)
        .catch((error) => explain(error))
        .then((value) => ({ value })),
    );
  },
};
