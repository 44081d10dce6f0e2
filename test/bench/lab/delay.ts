// delay.ts HOST SSH-PORT MS: passes SSH and WireGuard on to a host, so that a round trip takes MS. It prints a line
// when it listens, and one for each time that SSH's client speaks again after an answer.
import { createSocket, type RemoteInfo } from "node:dgram";
import { connect, createServer, type Socket } from "node:net";
import { AGENT_PORT } from "../../../src/api/agent.ts";

const [host, sshPort, roundTripMs] = [process.argv[2]!, Number(process.argv[3]), Number(process.argv[4])];
const later = (work: () => void) => setTimeout(work, roundTripMs / 2);

function relay(from: Socket, to: Socket, onData: () => void) {
  from.on("data", (chunk) => {
    onData();
    later(() => to.write(chunk));
  });
  from.on("close", () => later(() => to.end())).on("error", () => undefined);
}

const ssh = createServer({ noDelay: true, pauseOnConnect: true }, (client) => {
  // For TCP's own handshake.
  setTimeout(() => {
    const server = connect({ host, port: 22, noDelay: true });
    let answered = true;
    relay(server, client, () => later(() => (answered = true)));
    relay(client, server, () => {
      if (answered) console.log("round trip");
      answered = false;
    });
    client.resume();
  }, roundTripMs);
});

const [near, far] = [createSocket("udp4"), createSocket("udp4")];
let gateway: RemoteInfo;
near.on("message", (datagram, from) => {
  gateway = from;
  later(() => far.send(datagram, AGENT_PORT, host));
});
far.on("message", (datagram) => later(() => near.send(datagram, gateway.port, gateway.address)));
near.bind(AGENT_PORT, () => ssh.listen(sshPort, () => console.log("listening")));
