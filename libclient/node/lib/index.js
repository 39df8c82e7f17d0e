export { connect } from "./client.js";
export { ErrorCode, ObjcdError } from "./errors.js";
