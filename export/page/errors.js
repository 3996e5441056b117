export class BriarPatchError extends Error {
  name = "BriarPatchError";
}
