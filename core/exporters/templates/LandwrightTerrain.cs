// The Terrain tiles and their layers. Each tile gets a TerrainCollider from Unity.
using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Landwright
{
    public static class TerrainBuilder
    {
        public static Terrain[,] CreateTerrains(WorldExport world, Transform root)
        {
            var layers = world.layers.Select((layer, index) => GetOrCreateLayer(world, layer, world.ground_textures[index])).ToArray();
            var terrains = new Terrain[world.tiles[0], world.tiles[1]];
            foreach (var tile in world.files)
            {
                var terrain = Terrain.CreateTerrainGameObject(CreateTerrainData(world, tile, layers));
                terrain.transform.SetParent(root);
                terrain.transform.position = tile.position_m.ToVector();
                terrains[tile.x, tile.z] = terrain.GetComponent<Terrain>();
            }
            Func<int, int, Terrain> getTile = (x, z) =>
                x >= 0 && z >= 0 && x < world.tiles[0] && z < world.tiles[1] ? terrains[x, z] : null;
            foreach (var tile in world.files)
            {
                int x = tile.x, z = tile.z;
                terrains[x, z].allowAutoConnect = true;
                terrains[x, z].SetNeighbors(getTile(x - 1, z), getTile(x, z + 1), getTile(x + 1, z), getTile(x, z - 1));
            }
            return terrains;
        }

        static TerrainLayer GetOrCreateLayer(WorldExport world, LayerEntry entry, TextureEntry textures)
        {
            string file = Path.ChangeExtension(entry.file, "terrainlayer");
            if (!File.Exists(world.directory + file))
            {
                var normalMap = world.LoadNormalMap(textures.normal);
                var layer = new TerrainLayer
                {
                    diffuseTexture = world.Load<Texture2D>(entry.file),
                    normalMapTexture = normalMap,
                    tileSize = new Vector2(textures.tile_size_m, textures.tile_size_m),
                    smoothness = 1, // It multiplies the diffuse texture's alpha.
                };
                AssetDatabase.CreateAsset(layer, world.directory + file);
            }
            return world.Load<TerrainLayer>(file);
        }

        static TerrainData CreateTerrainData(WorldExport world, TileEntry tile, TerrainLayer[] layers)
        {
            int n = world.resolution, m = world.splat_resolution;
            // The resolution goes first, as it changes the size; the asset before the splats, which it stores.
            var data = new TerrainData { heightmapResolution = n, alphamapResolution = m, size = world.terrain_size_m.ToVector() };
            string path = world.directory + tile.file;
            AssetDatabase.CreateAsset(data, AssetDatabase.GenerateUniqueAssetPath(Path.ChangeExtension(path, "asset")));
            byte[] raw = File.ReadAllBytes(path);
            var heights = new float[n, n];
            for (int i = 0; i < n * n; i++)
                heights[i / n, i % n] = (raw[2 * i] | raw[2 * i + 1] << 8) / 65536f;
            data.SetHeights(0, 0, heights);

            var weights = new float[m, m, layers.Length];
            var image = new Texture2D(2, 2);
            for (int first = 0; first < layers.Length; first += 4)
            {
                ImageConversion.LoadImage(image, File.ReadAllBytes(world.directory + tile.splats[first / 4]));
                Color[] pixels = image.GetPixels(); // From the bottom row, which is the south.
                for (int layer = first; layer < Math.Min(first + 4, layers.Length); layer++)
                    for (int i = 0; i < m * m; i++)
                        weights[i / m, i % m, layer] = pixels[i][layer - first];
            }
            Object.DestroyImmediate(image);
            data.terrainLayers = layers;
            data.SetAlphamaps(0, 0, weights);
            return data;
        }
    }
}
