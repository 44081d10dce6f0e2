// A gRPC service of one method, whose messages are plain text.
export const ECHO = {
  path: "/test.Echo/Say",
  requestStream: false,
  responseStream: false,
  requestSerialize: (text: string) => Buffer.from(text),
  requestDeserialize: String,
  responseSerialize: (text: string) => Buffer.from(text),
  responseDeserialize: String,
};
