import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { repository } from "./rig.mjs";

const schema = JSON.parse(readFileSync(path.join(repository, "protocol/schema.json"), "utf8")) as { $defs: Record<string, object> };
// Closed, so that a field which the schema lacks is noticed.
for (const definition of Object.values(schema.$defs)) {
  if ("properties" in definition) Object.assign(definition, { additionalProperties: false });
}
const ajv = new Ajv2020({ keywords: ["x-operations"], validateFormats: false, strictTypes: false }).addSchema(schema, "protocol");

export const fits = (definition: string, value: unknown) => ajv.validate(`protocol#/$defs/${definition}`, value);

export function assertFits(definition: string, value: unknown): void {
  assert.ok(fits(definition, value), `${JSON.stringify(value)} is no ${definition}: ${ajv.errorsText()}`);
}
