// Reads [{path, samples: [{clip, time}]}] from standard input. For each file it prints what
// Khronos's validator finds, and where three.js puts every node and vertex in each sample.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// Node has neither images nor these two, and a pose needs none of them.
globalThis.self = globalThis;
globalThis.ProgressEvent ??= class extends Event {};
const loader = new GLTFLoader();
for (const name of ["no_textures", "EXT_texture_webp"]) {
  loader.register(() => ({ name, loadTexture: async () => new THREE.Texture() }));
}

const packed = (numbers) => Buffer.from(new Float32Array(numbers).buffer).toString("base64");

async function pose(gltf, { clip, time }) {
  const mixer = new THREE.AnimationMixer(gltf.scene);
  if (clip !== null) {
    const action = mixer.clipAction(gltf.animations[clip]).setLoop(THREE.LoopOnce);
    action.clampWhenFinished = true;
    action.play();
    mixer.update(time);
  }
  gltf.scene.updateMatrixWorld(true);
  const [nodes, vertices, point] = [[], [], new THREE.Vector3()];
  for (const node of await gltf.parser.getDependencies("node")) {
    nodes.push(...node.getWorldPosition(point));
  }
  gltf.scene.traverse((object) => {
    if (!object.isMesh && !object.isPoints) return;
    const positions = object.geometry.attributes.position;
    for (let index = 0; index < positions.count; index++) {
      if (object.isMesh) object.getVertexPosition(index, point);
      else point.fromBufferAttribute(positions, index);
      vertices.push(...point.applyMatrix4(object.matrixWorld));
    }
  });
  mixer.stopAllAction();
  return { nodes: packed(nodes), vertices: packed(vertices) };
}

async function inspect({ path, samples }) {
  const bytes = new Uint8Array(readFileSync(path));
  const report = await validator.validateBytes(bytes);
  const errors = report.issues.messages.filter((message) => message.severity === 0).slice(0, 5);
  const gltf = await loader.parseAsync(bytes.buffer, "");
  const poses = [];
  for (const sample of samples) poses.push(await pose(gltf, sample));
  return { errors, durations: gltf.animations.map((clip) => clip.duration), poses };
}

const results = [];
for (const job of JSON.parse(readFileSync(0, "utf8"))) {
  results.push(await inspect(job).catch((error) => ({ errors: [String(error.stack ?? error)] })));
}
process.stdout.write(JSON.stringify(results));
