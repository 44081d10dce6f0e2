/** What the guest and the machine that runs it are made of. */
import { source } from "../paths.ts";
import { run, together } from "../process.ts";
import { cached } from "../setup/cache.ts";
import { aptRepository, debianSystem, extraSystem, minimalDebian, type Layers } from "../setup/debian.ts";

/** A small Debian server as its installer leaves it: with AppArmor, and without Docker. */
const guestSystem = async () =>
  extraSystem("guest", [await minimalDebian()], {
    packages: [
      "linux-image-cloud-amd64 initramfs-tools zstd e2fsprogs kmod udev apparmor",
      "systemd systemd-sysv libpam-systemd dbus openssh-server sudo iproute2 procps ca-certificates",
    ].join(" "),
    // An initrd with only the disk's drivers is quick to make and to unpack.
    before: `mkdir -p /etc/initramfs-tools/conf.d /usr/share/initramfs-tools/modules.d
      echo MODULES=list >/etc/initramfs-tools/conf.d/lab
      printf '%s\\n' virtio_pci virtio_blk ext4 >/usr/share/initramfs-tools/modules.d/lab`,
    // The timers would take the package manager's lock, or the processor, at a time of their choosing.
    after: `useradd --create-home --shell /bin/bash --password '*' dev
      rm /etc/ssh/ssh_host_*
      systemctl enable systemd-networkd
      systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer fstrim.timer`,
  });

async function guestDisk() {
  const [repository, layers] = await together([aptRepository(), guestSystem()]);
  const script = "guest/make-disk.sh";
  const isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child"];
  return cached({
    name: "guest-disk",
    title: "Making the guest's disk",
    inputs: [repository, layers],
    sources: [script],
    make: (folder) => run([...isolated, "bash", source(script), folder, repository, ...layers]),
  });
}

/** A host with QEMU, and with the guest's disk, kernel and initrd in /srv/guest. */
export async function hypervisorSystem(): Promise<Layers> {
  const qemu = async () => extraSystem("qemu", await debianSystem("host"), { packages: "qemu-system-x86" });
  const [layers, disk] = await together([qemu(), guestDisk()]);
  return [...layers, disk];
}
